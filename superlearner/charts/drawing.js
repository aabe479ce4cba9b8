// Draws a Plotly figure in place, for the pages and the report. It calculates nothing: drawing.py says what it is sent.

function unpack(bytes) {
  const end = 8 + 8 * new DataView(bytes.buffer, bytes.byteOffset).getFloat64(0, true)
  const floats = new Float64Array(new Uint8Array(bytes.subarray(8, end)).buffer)
  return { ...JSON.parse(new TextDecoder().decode(bytes.subarray(end))), floats }
}

function toPixel(axis) {
  const [from, to] = axis.range
  const length = axis._id[0] === "x" ? axis._length : -axis._length
  const start = length > 0 ? axis._offset : axis._offset - length
  return value => start + (((axis.type === "log" ? Math.log10(value) : value) - from) / (to - from)) * length
}

function themed(layout, font, grid) {
  const lines = { gridcolor: grid, linecolor: grid, zerolinecolor: grid, tickcolor: grid }
  const axis = {
    ...lines,
    automargin: true,
    exponentformat: "e",
    minexponent: 5,
    title: { font: { size: font.size ?? 14 }, standoff: 8 },
  }
  const scene = { xaxis: axis, yaxis: axis, zaxis: axis }
  return { ...layout, template: { layout: { font, xaxis: axis, yaxis: axis, scene } } }
}

class Drawing {
  constructor(root) {
    this.root = root
    for (const part of ["plot", "bundle", "note", "keep"]) this[part] = root.querySelector(`.${part}`)
    for (const button of root.querySelectorAll("[data-format]"))
      button.onclick = () => this.download(button.dataset.format, button.dataset.columns)
    this.resizes = new ResizeObserver(
      () => this.plot.layout && this.plot.clientWidth !== this.plot.layout.width && this.draw(),
    )
    this.resizes.observe(this.plot)
  }

  async draw() {
    const { message } = this
    this.root.ariaBusy = true
    try {
      if (!message.lazy || this.isNear()) await this.drawFigure()
    } finally {
      if (this.message === message) this.root.ariaBusy = false // or else a newer one is waiting to be drawn
    }
  }

  // One of a long list is not drawn until it is scrolled to.
  isNear() {
    if (this.hasBeenNear) return true
    this.plot.style.minHeight = `${this.message.figure.layout.height}px`
    const { top, bottom } = this.root.getBoundingClientRect()
    if (top < innerHeight && bottom > 0) return (this.hasBeenNear = true)
    this.nearing ??= new IntersectionObserver(entries => {
      if (!entries.at(-1).isIntersecting) return
      this.nearing.disconnect()
      this.hasBeenNear = true
      this.draw()
    })
    this.nearing.observe(this.root)
    return false
  }

  async drawFigure() {
    const { message } = this
    this.note.textContent = message.note
    this.cut?.remove()
    if (!this.plot.clientWidth) return
    const style = getComputedStyle(this.root)
    const font = { color: style.color, family: style.fontFamily }
    const figure = message.stored ? await this.reflowed(font) : message.figure
    if (this.message !== message && message.stored) return
    // Thousands of SVG paths are slow to paint, so a bundle of lines goes on a canvas under the figure.
    this.lines = figure.data.flatMap((trace, index) => (trace.meta?.bundle ? this.unbundle(trace, index) : []))
    this.lines.sort((one, other) => one.row - other.row)
    const traces = figure.data.map(trace => this.traceOf(trace))
    const layout = themed(structuredClone(figure.layout), font, "rgba(128,128,128,0.2)")
    // A rerun that leaves the chart as it was, such as to add it to the report, leaves its zoom too. So does a drag.
    layout.uirevision ??= JSON.stringify([figure.layout, message.name, message.sliders?.length || message.note])
    Object.assign(layout, {
      width: this.plot.clientWidth,
      paper_bgcolor: "rgba(0,0,0,0)",
      plot_bgcolor: "rgba(0,0,0,0)",
    })
    if (!message.stored) shortenNames(layout)
    const first = !this.plot.layout
    this.plot.style.minHeight = ""
    await this.render(traces, layout)
    if (first)
      for (const name of ["plotly_relayout", "plotly_relayouting", "plotly_restyle"])
        this.plot.on(name, () => this.paint())
    this.paint()
    this.root.dataset.drawn = Number(this.root.dataset.drawn ?? 0) + 1
  }

  // A finding is drawn at another width than it was made for, and without the controls that named its parts.
  async reflowed(font) {
    const { figure, names = [], stored } = this.message
    const [width, sized] = [this.plot.clientWidth, { ...font, size: 12 }]
    const fit = plot =>
      new Reflow(figure, names, width, sized).fit(plot, ({ data, layout }) => {
        const traces = data.map(trace => this.traceOf(trace))
        return this.Plotly.newPlot(plot, traces, themed(structuredClone(layout), sized, "grey"), { staticPlot: true })
      })
    const key = JSON.stringify([stored, names, width])
    if (this.fitted?.key !== key) this.fitted = { key, figure: outOfSight(this.Plotly, fit) }
    const { data, layout } = await this.fitted.figure
    return { data, layout: { ...layout, ...(!layout.scene && { dragmode: false }) } }
  }

  // Plotly gets a bundle `whole` only for a file. Otherwise it keeps one unseen line, since an axis with no data
  // ignores its span.
  traceOf(trace, whole = false) {
    if (!trace.meta?.bundle) return trace
    const { floats } = this.message
    if (whole) return { ...trace, x: trace.meta.bundle.flatMap(() => trace.x), y: floats.slice(...trace.y) }
    return { ...trace, y: [...floats.subarray(trace.y[0], trace.y[0] + trace.x.length)], opacity: 0 }
  }

  async render(traces, layout) {
    this.unfit?.()
    await this.Plotly.react(this.plot, traces, layout, this.message.config)
    this.unfit = fitWords(this.plot)
  }

  unbundle(trace, index) {
    const [x, y] = [trace.x.slice(0, -1), this.message.floats.subarray(...trace.y)]
    const stride = trace.x.length // each line ends in a gap
    return trace.meta.bundle.map((row, i) => ({ row, index, trace, x, y: y.subarray(i * stride, (i + 1) * stride) }))
  }

  axes(trace) {
    const layout = this.plot._fullLayout
    return [layout[(trace.xaxis ?? "x").replace("x", "xaxis")], layout[(trace.yaxis ?? "y").replace("y", "yaxis")]]
  }

  get sharpness() {
    return this.isPrinting ? 3 : devicePixelRatio
  }

  clear(canvas) {
    const { width, height } = this.plot._fullLayout
    Object.assign(canvas, { width: width * this.sharpness, height: height * this.sharpness })
    Object.assign(canvas.style, { width: `${width}px`, height: `${height}px` })
    return canvas.getContext("2d")
  }

  stroke(canvas, lines, style) {
    const context = this.clear(canvas)
    for (const panel of Map.groupBy(lines, line => line.trace.xaxis).values()) {
      const [xAxis, yAxis] = this.axes(panel[0].trace)
      const [xs, toY] = [panel[0].x.map(toPixel(xAxis)), toPixel(yAxis)]
      context.save()
      context.scale(this.sharpness, this.sharpness)
      context.beginPath()
      context.rect(xAxis._offset, yAxis._offset, xAxis._length, yAxis._length)
      context.clip()
      for (const line of panel) {
        const { color, width } = style ?? line.trace.line
        context.strokeStyle = color
        context.lineWidth = width
        context.beginPath()
        for (let point = 0; point < xs.length; point++) context.lineTo(xs[point], toY(line.y[point]))
        context.stroke()
      }
      context.restore()
    }
  }

  paint() {
    this.shown = this.lines.filter(line => this.plot.data[line.index].visible !== "legendonly")
    if (this.lines.length || this.painted) this.stroke(this.bundle, this.shown)
    this.painted = this.lines.length > 0
    this.showKept()
  }

  // How the user has zoomed and turned the figure, and which lines they have hidden. See `seen_as` in drawing.py.
  seen() {
    const [given, now, seen] = [this.message.figure.layout, this.plot._fullLayout, {}]
    if (this.message.stored || !now) return seen
    const differ = (ones, others) => ones.some((one, at) => Math.abs(one - others[at]) > 1e-9 * Math.abs(one))
    for (const name of Object.keys(now).filter(name => /^[xy]axis\d*$/.test(name))) {
      const { range, autorange } = now[name]
      const isZoomed = given[name]?.range ? differ(range, given[name].range) : !autorange
      if (isZoomed) seen.spans = { ...seen.spans, [name]: [...range] }
    }
    const place = ({ eye }) => [eye.x, eye.y, eye.z]
    if (given.scene && differ(place(now.scene.camera), place(given.scene.camera))) seen.camera = now.scene.camera
    const hidden = this.plot.data.flatMap((trace, index) => (trace.visible === "legendonly" ? [index] : []))
    return hidden.length ? { ...seen, hidden } : seen
  }

  // `kept` lists the ways of seeing this chart that the report has. Without it, the chart cannot be added.
  showKept() {
    const { kept } = this.message
    if (this.keep) this.keep.hidden = !kept
    if (!this.keep || !kept) return
    const isKept = kept.length > 0 && kept.includes(JSON.stringify(this.seen()))
    const [text, title] = isKept ? ["✓ In the report", "See it on Share"] : ["Add to report", "Keep it as it is now"]
    if (this.keep.textContent !== text) Object.assign(this.keep, { textContent: text, title })
    this.keep.classList.toggle("kept", isKept)
  }

  // The figure as it is seen, with the layout that only a download has.
  forExport() {
    const { figure, for_export } = this.message
    const isObject = part => part?.constructor === Object
    const merged = (old, changes) =>
      isObject(old) && isObject(changes)
        ? { ...old, ...Object.fromEntries(Object.entries(changes).map(([key, each]) => [key, merged(old[key], each)])) }
        : changes
    const { spans = {}, camera, hidden = [] } = this.seen()
    const zoom = Object.entries(spans).map(([name, range]) => [name, { range, autorange: false }])
    const changes = [for_export ?? {}, Object.fromEntries(zoom), camera ? { scene: { camera } } : {}]
    const isShown = (trace, index) => !hidden.includes(index) && trace.visible !== "legendonly"
    return { data: figure.data.filter(isShown), layout: changes.reduce(merged, figure.layout) }
  }

  async download(format, columns = 2) {
    const { name, names } = this.message
    const journal = new Journal(this.Plotly, columns)
    const svg = await journal.svg(this.forExport(), names ?? [], (trace, whole) => this.traceOf(trace, whole))
    const href = URL.createObjectURL(format === "png" ? await journal.png(svg) : svg.blob)
    Object.assign(document.createElement("a"), { href, download: `${name}-${journal.mm}mm.${format}` }).click()
    setTimeout(() => URL.revokeObjectURL(href), 60_000)
    this.cut?.remove()
    const advice = "Some words in that file are cut short. Shorter labels, or fewer panels, would leave them whole."
    this.cut = Object.assign(document.createElement("div"), { className: "cut", textContent: advice })
    if (svg.isCut) this.root.querySelector(".footer").before(this.cut)
  }
}
