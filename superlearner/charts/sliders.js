// A drawing with sliders and readouts, for the pages and the live file. Each says what `move(index, code)` then does.

const INSTANT = { transition: { duration: 0 }, frame: { duration: 0, redraw: false } }
const DASHES = { dash: [9, 9], dot: [3, 3] }

const add = (parent, tag, properties) => parent.appendChild(Object.assign(document.createElement(tag), properties))

// Whether `sketchTrace` can draw it as Plotly would.
function isPlain({ mode, fill = "toself", line, marker, text, error_x, error_y }) {
  if (!mode || fill !== "toself" || text || error_x || error_y) return false
  const hasPlainLines = !mode.includes("lines") || (line?.color && !line.shape)
  return hasPlainLines && (!mode.includes("markers") || (typeof marker?.color === "string" && !marker.symbol))
}

class Steered extends Drawing {
  constructor(root) {
    super(root)
    const stage = root.querySelector(".stage")
    this.sketch = add(stage, "canvas", { className: "sketch" })
    this.readouts = add(stage, "div", { className: "readouts" })
    this.sliders = add(root, "div", { className: "sliders" })
    stage.after(this.sliders)
  }

  // Whether another frame is about to follow.
  get isMoving() {
    return Boolean(this.held)
  }

  draw() {
    const { figure, readouts, sliders, warns } = this.message
    const profiler = readouts.length > 0
    for (const [name, on] of Object.entries({ warns, profiler, desk: !profiler && sliders.length > 1 }))
      this.root.classList.toggle(name, on)
    this.root.style.setProperty("--height", `${figure.layout.height}px`)
    this.root.style.setProperty("--columns", sliders.length)
    this.drawReadouts(readouts)
    this.drawSliders(sliders)
    return super.draw()
  }

  // Where only the curves have moved, Plotly need not lay out the axes again. In a drag it is not asked at all.
  render(traces, layout) {
    const before = this.frame
    this.frame = JSON.stringify([layout, traces.map(trace => trace.name)])
    const isSame = this.frame === before && traces.every(trace => trace.type === "scatter")
    const sketches = isSame && this.isMoving && traces.every(isPlain)
    this.root.classList.toggle("sketching", sketches)
    if (sketches) return this.sketchCurves(traces)
    return isSame && this.message.sliders.length ? this.moveCurves(traces) : super.render(traces, layout)
  }

  moveCurves(traces) {
    const points = ({ x, y }) => ({ x, y })
    const moved = [...traces.keys()].filter(
      i => JSON.stringify(points(traces[i])) !== JSON.stringify(points(this.plot.data[i])),
    )
    return (
      moved.length &&
      this.Plotly.animate(this.plot, { data: moved.map(i => points(traces[i])), traces: moved }, INSTANT)
    )
  }

  sketchCurves(traces) {
    const context = this.clear(this.sketch)
    context.scale(devicePixelRatio, devicePixelRatio)
    context.lineJoin = "round"
    for (const [index, trace] of traces.entries()) {
      if (trace.opacity === 0 || this.plot.data[index].visible === "legendonly") continue
      const [xAxis, yAxis] = this.axes(trace)
      context.save()
      context.beginPath()
      context.rect(xAxis._offset, yAxis._offset, xAxis._length, yAxis._length)
      context.clip()
      const pixels = (values, axis) => Array.from(values, value => value ?? NaN).map(toPixel(axis))
      sketchTrace(context, trace, pixels(trace.x, xAxis), pixels(trace.y, yAxis))
      context.restore()
    }
  }

  drawReadouts(readouts) {
    this.readouts.replaceChildren()
    for (const { label, value, interval } of readouts) {
      const readout = add(this.readouts, "div", { title: label })
      add(readout, "span", { textContent: label })
      add(readout, "output", { textContent: value })
      add(readout, "small", { textContent: interval })
    }
  }

  drawSliders(sliders) {
    const shape = JSON.stringify(sliders.map(({ label, levels }) => [label, levels]))
    if (shape !== this.shape)
      this.sliders.replaceChildren(...sliders.map((slider, index) => this.makeSlider(slider, index)))
    this.shape = shape
    if (this.awaited && !this.held) return // a newer value is on its way
    sliders.forEach(({ stops, stop, text }, index) => {
      const [range, box] = this.sliders.children[index].querySelectorAll("input, select")
      if (range !== this.held) Object.assign(Object.assign(range, { stops, max: stops.length - 1 }), { value: stop })
      if (!box.edited) box.value = text
      range.ariaValueText = text
    })
  }

  // For a level line, which is dragged up and down.
  stopUnder(event, stops) {
    const { top, height } = this.root.querySelector(".nsewdrag").getBoundingClientRect()
    const [low, high] = this.root.querySelector(".plot").layout.yaxis.range
    const value = high - ((event.clientY - top) / height) * (high - low)
    return Math.max(
      0,
      stops.findLastIndex(stop => stop <= value),
    )
  }

  makeSlider({ label, levels, upright }, index) {
    const slider = document.createElement("div")
    const handle = add(slider, "div", { className: upright ? "handle upright" : "handle" })
    const range = add(slider, "input", { type: "range", ariaLabel: label })
    const box = add(slider, levels.length ? "select" : "input", {
      ariaLabel: `${label}, exact value`,
      inputMode: "decimal",
    })
    add(slider, "span", { textContent: label, title: label })
    levels.forEach((level, code) => add(box, "option", { textContent: level, value: code }))
    range.oninput = () => {
      this.moved = true
      this.move(index, range.stops[range.value])
    }
    // The curves above a slider are a second, taller handle for it.
    handle.onpointermove = event => {
      if (this.held !== range) return
      const before = range.value
      range.value = upright ? this.stopUnder(event, range.stops) : (event.offsetX / handle.clientWidth) * range.max
      if (range.value !== before) range.oninput()
    }
    range.onpointerdown = handle.onpointerdown = event => {
      Object.assign(this, { held: range, moved: false, asked: null })
      const release = () => {
        this.held = null
        listening.abort()
        if (this.moved) range.oninput()
      }
      const listening = new AbortController()
      for (const name of ["pointerup", "pointercancel"])
        window.addEventListener(name, release, { signal: listening.signal })
      if (event.target !== handle) return
      handle.setPointerCapture(event.pointerId)
      handle.onpointermove(event)
    }
    box.oninput = () => (box.edited = true)
    box.onchange = () => {
      box.edited = false
      this.move(index, box.value)
    }
    return slider
  }
}

function sketchTrace(context, { mode, fill, fillcolor, line, marker }, xs, ys) {
  const isGap = i => !Number.isFinite(xs[i] + ys[i])
  context.beginPath()
  for (let i = 0; i < xs.length; i++) if (!isGap(i)) context[isGap(i - 1) ? "moveTo" : "lineTo"](xs[i], ys[i])
  if (fill) Object.assign(context, { fillStyle: fillcolor }).fill()
  if (mode.includes("lines")) {
    context.setLineDash(DASHES[line.dash] ?? [])
    Object.assign(context, { strokeStyle: line.color, lineWidth: line.width }).stroke()
  }
  if (!mode.includes("markers")) return
  context.beginPath()
  for (let i = 0; i < xs.length; i++) {
    context.moveTo(xs[i] + marker.size / 2, ys[i])
    context.arc(xs[i], ys[i], marker.size / 2, 0, 2 * Math.PI)
  }
  Object.assign(context, { fillStyle: marker.color }).fill()
  if (marker.line) Object.assign(context, { strokeStyle: marker.line.color, lineWidth: marker.line.width }).stroke()
}
