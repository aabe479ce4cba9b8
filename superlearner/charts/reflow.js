// Lays a figure out afresh for a given width and size of type, so that no word need be cut short. It draws the figure
// out of sight, measures the words and makes room for them.

class Reflow {
  static PASSES = 5
  static PANEL_LETTERS = 15 // the narrowest that a panel may be, in sizes of type
  static PROFILE_LETTERS = 7
  static MOST_IN_A_PROFILE = 50 // inputs. A stored figure could claim any number

  // `names` are those that the figure may hold in a shortened form.
  constructor(figure, names, width, font) {
    Object.assign(this, { width, font, ruler: document.createElement("canvas").getContext("2d") })
    this.ruler.font = `${font.size}px ${font.family}`
    const { data, layout } = structuredClone(figure)
    this.data = data.map(trace => this.restyled(trace, names))
    this.layout = this.restyled(layout, names)
    this.wrapped = [] // for each text that is broken into lines: its owner, its key and its whole self
    const { l = 0, r = 0, t = 0, b = 0 } = layout.margin ?? {}
    this.tall = layout.height - t - b
    if (!layout.scene) this.findPanels()
    this.prepare(Math.min(l, 36), r)
  }

  // The same part of a figure in the one size of type, and with its names spelt out.
  restyled(part, names, key = "") {
    if (typeof part === "string") return part.includes("…") ? Reflow.speltOut(part, names) : part
    if (Array.isArray(part)) return typeof part[0] === "number" ? part : part.map(each => this.restyled(each, names))
    if (!part || typeof part !== "object" || ArrayBuffer.isView(part)) return part
    const entries = Object.entries(part).map(([name, each]) => [name, this.restyled(each, names, name)])
    return { ...Object.fromEntries(entries), ...(key.endsWith("font") && { size: this.font.size }) }
  }

  // The one name that begins and ends as the text does on either side of its ellipsis.
  static speltOut(text, names) {
    const [before, after] = text.replaceAll("<br>", " ").split("…")
    const longest = (name, fits) => [...Array(name.length).keys()].findLast(fits) ?? 0
    const found = names
      .map(name => ({
        name,
        head: longest(name, count => before.endsWith(name.slice(0, count))),
        tail: longest(name, count => after.startsWith(name.slice(name.length - count))),
      }))
      .map(each => ({ ...each, left: before.slice(0, before.length - each.head), right: after.slice(each.tail) }))
      .filter(({ head, left, right }) => head > 1 && !/[\p{L}\d]$/u.test(left) && !/^[\p{L}\d]/u.test(right))
      .sort((one, other) => other.head + other.tail - one.head - one.tail)
    const [best, next] = found
    const isClear = best && text.split("…").length === 2 && best.head + best.tail !== next?.head + next?.tail
    return isClear ? best.left + best.name + best.right : text
  }

  axis(id) {
    return (this.layout[id.replace(/^[xy]/, "$&axis")] ??= {})
  }

  // Gives each panel that is free to move a row and a column. Others, such as those of a pairs plot, stay as they are.
  findPanels() {
    const { anchor, range } = this.axis("x")
    if (anchor === "free" && range?.[1] <= Reflow.MOST_IN_A_PROFILE) return this.splitProfile()
    const pairs = new Set(this.data.map(trace => `${trace.xaxis ?? "x"} ${trace.yaxis ?? "y"}`))
    const panels = [...pairs].map(pair => pair.split(" ")).map(([x, y]) => ({ x, y }))
    const domain = id => this.axis(id).domain ?? [0, 1]
    const span = id => domain(id)[1] - domain(id)[0]
    const inRowOf = panel => panels.filter(({ y }) => Math.abs(domain(y)[1] - domain(panel.y)[1]) < 1e-6).length
    const first = this.axis("y")
    const hasRows = Boolean(first.ticktext && first.range) || first.type === "category"
    const names = first.ticktext ?? first.categoryarray
    if (hasRows && names) this.tall = Math.min(this.tall, 3.2 * this.font.size * names.length + 20)
    if (panels.length === 1 && !hasRows) this.tall = Math.min(this.tall, 0.62 * this.width)
    const isEven = panels.every(({ x }) => Math.abs(span(x) - span("x")) < 0.01)
    if (panels.length < 2 || !isEven || inRowOf(panels[0]) < inRowOf(panels.at(-1))) return

    const needsRoom = hasRows || this.axis(panels[1].y).title?.text
    const most = Math.max(1, Math.floor(this.width / this.font.size / Reflow.PANEL_LETTERS / (needsRoom ? 1.2 : 1)))
    this.columns = Math.ceil(panels.length / Math.ceil(panels.length / most))
    const aspect = this.columns > 2 ? 0.8 : 0.62
    this.panelHeight = hasRows ? this.tall : Math.min((aspect * this.width) / this.columns, 240)
    const isShared = panels[1].y === "y" || this.axis(panels[1].y).showticklabels === false
    for (const [position, panel] of panels.entries()) {
      panel.heading = this.layout.annotations?.find(
        ({ xref, x, y }) => xref === "paper" && Math.hypot(x - domain(panel.x)[0], y - domain(panel.y)[1]) < 1e-6,
      )
      Object.assign(panel, { row: Math.floor(position / this.columns), column: position % this.columns })
      if (position && panel.y === "y") this.giveOwnAxis(panel)
      if (isShared) this.axis(panel.y).showticklabels = !panel.column
      if (!panel.column && !this.axis(panel.y).title?.text && first.title) this.axis(panel.y).title = { ...first.title }
    }
    this.panels = panels
  }

  giveOwnAxis(panel) {
    panel.y = panel.x.replace("x", "y")
    Object.assign(this.axis(panel.y), structuredClone(this.axis("y")))
    for (const trace of this.data) if (trace.xaxis === panel.x) trace.yaxis = panel.y
  }

  // A profiler's inputs share one x axis (see charts/what_if.py). Each becomes a panel, so that they can wrap.
  splitProfile() {
    const { xaxis, annotations = [], shapes = [] } = this.layout
    const outputs = [...new Set(this.data.map(trace => trace.yaxis ?? "y"))].map(id => [id, this.axis(id)])
    const [inputs, traces] = [xaxis.range[1], this.data]
    const most = Math.max(1, Math.floor(this.width / this.font.size / Reflow.PROFILE_LETTERS) - 1)
    this.columns = Math.ceil(inputs / Math.ceil(inputs / most))
    this.panelHeight = this.font.size * (outputs.length > 1 ? 8 : 11)
    // A name, its value in bold and perhaps an interval, each on a line of its own.
    const parts = position => (annotations[position]?.text ?? "").replaceAll("<br>", " ").split(/ ?(<b>.*<\/b>) ?/)
    const label = position => ({ text: parts(position).filter(Boolean).join("<br>") })
    Object.assign(this, { panels: [], data: [], isProfile: true })
    Object.assign(this.layout, { annotations: [], shapes: [] })
    for (let input = 0; input < inputs; input++)
      for (const [output, [id, yaxis]] of outputs.entries()) {
        const suffix = this.panels.length ? this.panels.length + 1 : ""
        const [x, y, column] = [`x${suffix}`, `y${suffix}`, input % this.columns]
        const own = (_, tick) => Math.floor(xaxis.tickvals[tick]) === input
        const isLast = output === outputs.length - 1
        this.layout[`xaxis${suffix}`] = {
          ...xaxis,
          range: [input, input + 1],
          tickvals: xaxis.tickvals.filter(own),
          ticktext: xaxis.ticktext.filter(own).map(text => text.trim()),
          showticklabels: isLast,
          title: isLast ? label(input) : {},
        }
        const title = column ? {} : label(inputs + output)
        this.layout[`yaxis${suffix}`] = { ...structuredClone(yaxis), showticklabels: !column, title }
        const rowTraces = traces.filter(trace => (trace.yaxis ?? "y") === id)
        this.data.push(...rowTraces.map(trace => ({ ...Reflow.partOf(trace, input), xaxis: x, yaxis: y })))
        const ground = { ...shapes[0], type: "rect", x0: input, x1: input + 1, y0: 0, y1: 1 }
        for (const shape of [ground, ...shapes.slice(1)])
          this.layout.shapes.push({ ...shape, xref: x, yref: `${y} domain` })
        this.panels.push({ x, y, column, row: Math.floor(input / this.columns) * outputs.length + output })
      }
  }

  // A profiler's trace within one input's stretch of the axis. Only the level line ends on whole numbers.
  static partOf(trace, input) {
    const x = trace.x.map(at => (Number.isInteger(at) ? Math.min(Math.max(at, input), input + 1) : at))
    const isOwn = (_, point) => !Number.isFinite(x[point]) || (x[point] >= input && x[point] <= input + 1)
    return { ...trace, x: x.filter(isOwn), y: trace.y.filter(isOwn) }
  }

  prepare(left, right) {
    const { layout, font } = this
    Object.assign(layout, { width: this.width, margin: { l: left, r: Math.min(right, 8), t: 6, b: 6 } })
    for (const { x, y, heading } of this.panels ?? []) {
      Object.assign(this.axis(x), { anchor: y })
      Object.assign(this.axis(y), { anchor: x })
      if (heading) Object.assign(heading, { xref: `${x} domain`, yref: `${y} domain`, x: 0, y: 1, align: "left" })
    }
    for (const [name, axis] of Object.entries(layout).filter(([name]) => /^[xy]axis/.test(name))) {
      Object.assign(axis, { automargin: true, ticklabeloverflow: "allow" }, axis.nticks < 5 && { nticks: 5 })
      if (axis.title?.text) axis.title = { ...axis.title, standoff: 5, font: { size: font.size } }
      if (name[0] === "y") axis.ticklabelstandoff ??= 4
      if (name[0] === "y" && axis.ticktext)
        axis.ticktext = axis.ticktext.map(text => this.lines(text, 0.36 * this.width))
    }
    const key = { x: 0, xanchor: "left", maxheight: 1000, tracegroupgap: 0, font: { size: font.size } }
    layout.legend = { ...layout.legend, ...key }
    if (layout.legend.title) Object.assign(layout.legend.title, { side: "top", font: { size: font.size } })
    const keyed = new Set() // so that what each panel has is in the legend once
    for (const trace of this.data) {
      if (keyed.has(trace.name)) trace.showlegend = false
      if (trace.showlegend !== false) keyed.add(trace.name)
      if (trace.name) trace.name = this.lines(trace.name, this.width - 60)
      if (trace.text) trace.textfont = { ...trace.textfont, size: font.size }
      if (trace.mode?.includes("text")) trace.cliponaxis = false
      const bar = trace.colorbar ?? trace.marker?.colorbar
      if (bar?.title)
        bar.title = { ...bar.title, text: this.lines(bar.title.text, this.tall), font: { size: font.size } }
    }
    const heading = this.lines(layout.title?.text ?? "", this.width - 12)
    this.titleHeight = heading ? this.heightOf(heading) + 8 : 0
    const corner = { x: 0.01, xanchor: "left", y: 1, yanchor: "top", pad: { t: heading.includes("<br>") ? 16 : 4 } }
    layout.title = { text: heading, font: { size: font.size, weight: 700 }, ...corner }
  }

  // A surface's words are painted, and cannot be measured. The narrower it is, the further back it is seen from.
  fitSurface() {
    const { layout, width } = this
    const distance = Math.max(1.15, 1.8 - width / 1200)
    const eye = Object.entries(layout.scene.camera.eye).map(([way, at]) => [way, at * distance])
    layout.scene.camera.eye = Object.fromEntries(eye)
    if (width < 500) {
      for (const way of "xyz") layout.scene[`${way}axis`].nticks = 4
      layout.scene.zaxis.title.text = "" // the colour bar has it too
    }
    layout.margin = { l: 0, r: 0, t: this.titleHeight, b: 0 }
    layout.height = Math.round(Math.min(this.tall, 0.72 * width)) + this.titleHeight
    return { data: this.data, layout }
  }

  measure(text) {
    return this.ruler.measureText(text.replace(/<[^>]*>/g, "").replace(/&#?\w+;/g, "x")).width * 1.04
  }

  // With further breaks, between words, wherever a line is wider than `room`.
  lines(text, room) {
    const broken = line =>
      line.split(" ").reduce((done, word) => {
        const last = done.split("<br>").at(-1)
        return `${done}${word && last.trim() && this.measure(`${last} ${word}`) > room ? "<br>" : " "}${word}`
      })
    return String(text).split("<br>").map(broken).join("<br>")
  }

  heightOf(text) {
    return 1.3 * this.font.size * text.split("<br>").length
  }

  // As `lines`, but from the text as it first was, since the room changes from pass to pass.
  wrap(owner, key, room) {
    if (!owner?.[key]) return
    let known = this.wrapped.find(each => each.owner === owner && each.key === key)
    if (!known) this.wrapped.push((known = { owner, key, whole: owner[key] }))
    owner[key] = this.lines(this.isProfile ? known.whole : known.whole.replaceAll("<br>", " "), room)
  }

  // `draw` puts the figure in `plot`, which is then measured.
  async fit(plot, draw) {
    if (this.layout.scene) return this.fitSurface()
    const rounded = (key, part) => (key === "domain" ? part.map(end => end.toFixed(2)) : part)
    const roughly = () => JSON.stringify(this.layout, rounded)
    this.layout.height = this.tall + 60
    this.gaps = { across: 12, down: [] }
    this.place(this.width - 50)
    // Dots take long to draw, and no room that matters here.
    const data = this.data.map(trace =>
      trace.mode === "markers" ? { ...trace, marker: { ...trace.marker, maxdisplayed: 1 } } : trace,
    )
    for (let pass = 0; pass < Reflow.PASSES; pass++) {
      const before = roughly()
      await draw({ data, layout: this.layout })
      this.adjust(plot, pass === 0)
      if (pass && roughly() === before) break
    }
    return { data: this.data, layout: this.layout }
  }

  // In the first pass no title has been broken into lines yet, so the margins do not make room for them.
  adjust(plot, isFirst) {
    const { layout } = this
    const [full, frame] = [plot._fullLayout, plot.getBoundingClientRect()]
    const size = full._size
    const shown = selector => [...plot.querySelectorAll(selector)].filter(node => node.textContent.trim())
    const boxes = selector => shown(selector).map(inked).filter(box => box.width)
    const drawn = id => full[id.replace(/^[xy]/, "$&axis")]
    for (const id of [...full._subplots.xaxis, ...full._subplots.yaxis].filter(id => drawn(id)?._length)) {
      const room = Math.max(drawn(id)._length, 5 * this.font.size) + (full._subplots.cartesian[1] ? 4 : 24)
      this.wrap(this.axis(id).title, "text", room)
      if (id[0] === "x") this.separateTicks(this.axis(id), drawn(id)._length, boxes(`.${id}tick text`))
    }
    for (const note of layout.annotations ?? []) if (note.textangle) this.wrap(note, "text", size.h)

    const [headings, below, sides] = [[], [], { left: 0, right: 0 }]
    for (const { x, y, row, column, heading } of this.panels ?? []) {
      const [left, top] = [frame.left + drawn(x)._offset, frame.top + drawn(y)._offset]
      const words = boxes(`.${x}tick text, .${y}tick text, .g-${y}title text`)
      const withTitle = [...words, ...boxes(`.g-${x}title text`)]
      this.wrap(heading, "text", drawn(x)._length)
      headings[row] = Math.max(headings[row] ?? 0, heading ? this.heightOf(heading.text) + 3 : 0)
      below[row] = Math.max(below[row] ?? 0, Reflow.past(withTitle, "bottom", top + drawn(y)._length))
      if (column) sides.left = Math.max(sides.left, Reflow.past(words, "left", left))
      const overhang = Reflow.past(words, "right", left + drawn(x)._length)
      if (column < this.columns - 1) sides.right = Math.max(sides.right, overhang)
    }
    const down = below.map((each, row) => each + 10 + (headings[row + 1] ?? 0))
    this.gaps = { across: sides.left + sides.right + 10, down }
    this.place(size.w)

    const words = isFirst ? [] : boxes("svg :not(.legend *) > text")
    for (const [side, key] of Object.entries({ left: "l", right: "r", bottom: "b" })) {
      const past = Reflow.past(words, side, frame[side])
      if (past) layout.margin[key] = size[key] + past + 2
    }
    const above = headings[0] || (layout.annotations?.some(({ yanchor }) => yanchor === "bottom") ? 18 : 6)
    const key = full.showlegend ? (full.legend?._height ?? 0) : 0
    layout.margin.t = Math.ceil(this.titleHeight + key + above)
    // Beside long names, the legend starts in the margin, or it would have little room.
    const leftmost = size.l > 60 ? -Math.floor((20 * (size.l - 10)) / size.w) / 20 : 0
    Object.assign(layout.legend, { x: leftmost, y: 1 + above / this.tall, yanchor: "bottom" })
    layout.height = Math.ceil(this.tall + layout.margin.t + Math.max(size.b, layout.margin.b))
  }

  // How many pixels the furthest of the boxes lies beyond an edge, on that side.
  static past(boxes, side, edge) {
    return Math.ceil(Math.max(0, ...boxes.map(box => (side === "left" ? edge - box.left : box[side] - edge))))
  }

  // Names along an x axis are broken into lines. If they still touch, they are turned.
  separateTicks(axis, length, boxes) {
    const touch = boxes.some((box, position) => position && box.left < boxes[position - 1].right + 3)
    if (!touch || !axis.ticktext || axis.tickangle) return
    const names = axis.ticktext.map(text => String(text).replaceAll("<br>", " ").trim())
    const room = length / names.length - 4
    const fits = names.every(name => name.split(" ").every(word => this.measure(word) <= room))
    if (fits) axis.ticktext = names.map(name => this.lines(name, room))
    else Object.assign(axis, { ticktext: names, tickangle: -90 })
  }

  // Sets each panel's domains, where they share `width` pixels.
  place(width) {
    if (!this.panels) return
    const tops = [0]
    const rows = Math.max(...this.panels.map(({ row }) => row)) + 1
    for (let row = 1; row < rows; row++) tops.push(tops.at(-1) + this.panelHeight + (this.gaps.down[row - 1] ?? 40))
    this.tall = tops.at(-1) + this.panelHeight
    const gap = Math.min(this.gaps.across / width, 0.5 / this.columns)
    const share = (1 + gap) / this.columns
    const within = ends => ends.map(end => Math.min(Math.max(Number(end.toFixed(3)), 0), 1))
    for (const { x, y, row, column } of this.panels) {
      this.axis(x).domain = within([column * share, (column + 1) * share - gap])
      this.axis(y).domain = within([1 - (tops[row] + this.panelHeight) / this.tall, 1 - tops[row] / this.tall])
    }
  }
}

// Gives `use` an element that takes up room but cannot be seen, to draw in and measure.
async function outOfSight(Plotly, use) {
  const plot = document.body.appendChild(document.createElement("div"))
  plot.style.cssText = "position: fixed; top: 0; left: -20000px"
  try {
    return await use(plot)
  } finally {
    Plotly.purge(plot)
    plot.remove()
  }
}
