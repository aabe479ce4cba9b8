// What the views share: axes, traces and charts in the dashboard's look.

const FRAME_WORK = 12 // milliseconds of predicting, which leaves time to draw a frame
const NARROW = 640 // pixels, as in sliders.css

const isNarrow = () => innerWidth <= NARROW
const suffix = position => (position ? position + 1 : "")
const translucent = (colour, opacity) =>
  colour +
  Math.round(255 * opacity)
    .toString(16)
    .padStart(2, "0")
const within = (code, [low, high]) => code >= low && code <= high

// How far along a span a code lies, and back.
function shareOf(code, [low, high], log) {
  if (low === high) return 0.5
  return log ? Math.log(code / low) / Math.log(high / low) : (code - low) / (high - low)
}

const codeAt = (share, [low, high], log) =>
  clip(log ? low * (high / low) ** share : low + share * (high - low), low, high)

// Rising codes over a span, with any of `marks` that lie in it.
function gridOver(input, span, points, marks = []) {
  const even = Array.from({ length: points - 1 }, (_, i) => codeAt(i / (points - 1), span, isOnLog(input, span)))
  const codes = [...(input.kind === "number" ? even : even.map(ARITHMETIC.rint)), span[1], ...marks]
  return [...new Set(codes.filter(code => within(code, span)))].sort((a, b) => a - b)
}

const isOnLog = (input, [low]) => input.log && low > 0

function extent(lists) {
  let [low, high] = [Infinity, -Infinity]
  for (const values of lists)
    for (const value of values) if (Number.isFinite(value)) [low, high] = [Math.min(low, value), Math.max(high, value)]
  return low <= high ? [low, high] : [1, 1]
}

const onScale = (log, span, change) => (log ? change(span.map(Math.log)).map(Math.exp) : change(span))

function padded(span, share, log = false) {
  return onScale(log, span, ([low, high]) => {
    const margin = share * (high - low || Math.abs(high) || 1)
    return [low - margin, high + margin]
  })
}

// The usual span, widened in coarse steps to take in the values, so that the axis seldom moves in a drag.
function steadySpan(usual, lists, log = false) {
  const [least, most] = extent(lists).map(each => (log ? Math.log(each) : each))
  return onScale(log, usual, ([low, high]) => {
    const step = (high - low) / 5
    const steps = excess => step * clip(Math.ceil(excess / step), 0, 1e9)
    return [low - steps(low - least), high + steps(most - high)]
  })
}

function axisOver(span, log) {
  const plain = { zeroline: false, fixedrange: true }
  if (!log) return { ...plain, type: "linear", range: span }
  const range = span.map(Math.log10)
  const decades = range[1] - range[0] // Plotly's own ticks between decades are bare digits
  const ticks =
    decades >= 2
      ? { dtick: Math.ceil(decades / 5) }
      : { minorloglabels: "complete", ...(decades > 0.7 && { dtick: "D2" }) }
  return { ...plain, type: "log", range, ...ticks }
}

function figureOf(data, layout) {
  const legend = { orientation: "h", x: 0, y: 1, yanchor: "bottom" }
  const usual = { font: { size: 13 }, legend, dragmode: false, hovermode: "closest" }
  return {
    data: data.map(trace => ({ type: "scatter", hoverinfo: "skip", ...trace })),
    layout: { ...usual, ...layout },
  }
}

const withGaps = pieces => pieces.flatMap(piece => [...piece, NaN])
const outline = (one, other) => [...one, ...[...other].reverse()]
const shaded = (x, y, fillcolor) => ({ x, y, mode: "none", fill: "toself", fillcolor })

function lineOf(x, y, name, line) {
  const hover = { hoverinfo: "all", hovertemplate: "%{y:.4g}<extra>%{fullData.name}</extra>" }
  return { x: [...x], y: [...y], mode: "lines", name: plotlySafe(shortened(name, 24)), line, ...hover }
}

// Where a mask holds, up to halfway to each point at which it does not.
function stretches(grid, mask) {
  const edge = i => (grid[Math.max(i - 1, 0)] + grid[Math.min(i, grid.length - 1)]) / 2
  const changes = [...grid.keys(), grid.length].filter(i => Boolean(mask[i]) !== Boolean(mask[i - 1])).map(edge)
  return changes.flatMap((start, k) => (k % 2 ? [] : [[start, changes[k + 1]]]))
}

// Shading as a trace, and not as shapes, so that it can move without the figure being laid out again.
function strips(spans, [low, high], colour) {
  const [x, y] = [spans.map(([from, to]) => [from, to, to, from]), spans.map(() => [low, low, high, high])]
  return { ...shaded(withGaps(x), withGaps(y), colour), name: "", showlegend: false }
}

// A chart that the page itself feeds. Its `owner` says whether a drag is under way, and hears of its sliders.
class Chart extends Steered {
  constructor(parent, owner) {
    super(parent.appendChild(document.querySelector("#chart").content.firstElementChild.cloneNode(true)))
    Object.assign(this, { owner, Plotly: window.Plotly })
  }

  get isMoving() {
    return this.owner.isDragging || this.isChanging === true
  }

  get isInView() {
    const { top, bottom } = this.plot.getBoundingClientRect()
    return bottom > 0 && top < innerHeight
  }

  move(index, code) {
    this.owner.move(this.columns[index], code)
  }

  show(message) {
    const { config, names } = this.owner.emulator.look
    const usual = { config, names, warns: false, readouts: [], sliders: [] }
    this.message = { ...usual, ...message }
    return this.draw()
  }

  remove() {
    this.resizes.disconnect()
    this.Plotly.purge(this.plot)
    this.root.remove()
  }
}

// Does its work before the next paint, once however often it is asked, and never twice at a time.
function oncePerFrame(root, work) {
  let [isAsked, isWorking] = [false, false]
  async function frame() {
    isAsked = false
    try {
      await work()
    } finally {
      if (isAsked) requestAnimationFrame(frame)
      root.ariaBusy = isWorking = isAsked
    }
  }
  return () => {
    if (!isWorking) requestAnimationFrame(frame)
    root.ariaBusy = isAsked = isWorking = true
  }
}

function fillSelect(select, texts, chosen = 0) {
  select.replaceChildren(...texts.map((text, position) => new Option(text, position, false, position === chosen)))
}

function addTick(parent, text, checked, onChange) {
  const label = add(parent, "label")
  const box = add(label, "input", { type: "checkbox", checked, onchange: () => onChange(box) })
  label.append(` ${text}`)
}

function fillTable(table, rows, warns) {
  table.replaceChildren()
  for (const [i, cells] of rows.entries()) {
    const row = table.insertRow()
    cells.forEach((textContent, j) =>
      add(row, i ? "td" : "th", { textContent, className: i && warns(i, j) ? "warning" : "" }),
    )
  }
}
