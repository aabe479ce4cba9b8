// A row of curves for each output, over a slider for each input. It is laid out as in charts/what_if.py.

const ROW_HEIGHTS = [260, 170, 125]
const LEAST_ROW_HEIGHT = 105
const [FEWEST_POINTS, MOST_POINTS] = [4, 25]
const TICK_WIDTH = 9

// An input's slider runs over its range, stretched to take in its value.
const sliderSpan = ({ stops }, code) => [Math.min(stops[0], code), Math.max(stops.at(-1), code)]

function sliderOf(input, code) {
  const stops = [...new Set([...input.stops, ...sliderSpan(input, code)])].sort((a, b) => a - b)
  const stop = stops.reduce((best, each, i) => (Math.abs(each - code) < Math.abs(stops[best] - code) ? i : best), 0)
  return { label: input.title, levels: input.levels, stops, stop, text: String(Number(code.toPrecision(7))) }
}

class Profiler extends Chart {
  constructor(parent, owner, series, columns) {
    super(parent, owner)
    Object.assign(this, { series, columns, sweeps: [], cost: 0 })
  }

  // `work` is the milliseconds that it may take. In a drag, the curves have as many points as that allows.
  update(work) {
    const { emulator, setting, options } = this.owner
    const points = clip(Math.floor(work / (this.cost * this.columns.length)) - 1, FEWEST_POINTS, MOST_POINTS)
    const [started, before] = [performance.now(), this.sweeps]
    this.sweeps = this.columns.map((column, k) => this.sweep(column, points, before[k]))
    const worked = this.sweeps.filter(each => !before.includes(each)).flatMap(each => each.grid).length
    if (worked) this.cost = (this.cost + (performance.now() - started) / worked) / 2

    const estimates = emulator.estimates(this.series, setting, options)
    const readouts = this.series.map(({ title, covers }, row) => {
      const [value, interval] = estimateText(...estimates[row])
      return { label: title, value, interval: `${interval}\n${this.owner.coverText(covers)}` }
    })
    const warnings = emulator.warningsAt(setting)
    const sliders = this.columns.map(column => sliderOf(emulator.inputs[column], setting[column]))
    return this.show({
      figure: this.figure(estimates),
      name: "what-if",
      note: warnings.join(" ") || this.reading(),
      warns: warnings.length > 0,
      readouts,
      sliders,
      for_export: this.labels(readouts),
    })
  }

  // One input's path through the setting. It does not depend on that input's own value, so it lasts through its drag.
  sweep(column, points, before) {
    const { emulator, setting, options } = this.owner
    const input = emulator.inputs[column]
    const span = sliderSpan(input, setting[column])
    const key = JSON.stringify([setting.with(column, span), options])
    const isFull = points === MOST_POINTS
    const isFineEnough = before?.points >= points && (this.isMoving || before.grid.includes(setting[column]))
    if (isFineEnough && before.key === key) return before

    const between = input.kind === "number" ? input.runAt.slice(1).map((each, i) => (each + input.runAt[i]) / 2) : []
    const marks = [setting[column], ...(isFull ? [...input.runAt, ...between] : [])] // the interval is widest between
    const grid = input.levels.length ? input.stops : gridOver(input, span, points, marks)
    const found = grid.map(code => emulator.estimates(this.series, setting.with(column, code), options))
    const curves = this.series.map((_, row) => [0, 1, 2].map(k => found.map(each => each[row][k])))
    const failing = grid.map(code => emulator.isLikelyToFail(setting.with(column, code)))
    return { key, points, input, span, grid, curves, failing }
  }

  // Where a code lies on the one x axis, on which each input has a unit.
  place(position, code) {
    const [{ input, span }, { inset }] = [this.sweeps[position], this.owner.emulator.look]
    return position + inset + (1 - 2 * inset) * shareOf(code, span, isOnLog(input, span))
  }

  figure(estimates) {
    const { margin } = this.owner.emulator.look
    const rows = this.series.length
    const height = ROW_HEIGHTS[rows - 1 + isNarrow()] ?? LEAST_ROW_HEIGHT
    const layout = {
      height: rows * height + margin.b,
      margin,
      showlegend: false,
      xaxis: this.across(),
      annotations: [],
    }
    const cells = []
    const traces = this.series.flatMap(({ span: usual, log, title }, row) => {
      const span = steadySpan(
        padded(usual, 0.07, log),
        this.sweeps.flatMap(each => each.curves[row]),
        log,
      )
      // On a phone the readouts are above the rows, and not beside them, so each row needs a heading.
      const [bottom, top] = [1 - (row + 1 - 6 / height) / rows, 1 - (row + (isNarrow() ? 20 : 6) / height) / rows]
      const heading = { text: plotlySafe(title), x: 0.02, y: top, yref: "paper", xanchor: "left", yanchor: "bottom" }
      if (isNarrow()) layout.annotations.push({ ...heading, showarrow: false, font: { size: 12 } })
      const ticks = { nticks: 2 + Math.floor(height / 36), automargin: false, tickfont: { size: 11 } }
      layout[`yaxis${suffix(row)}`] = { ...axisOver(span, log), ...ticks, domain: [bottom, top] }
      cells.push(...this.sweeps.map((_, left) => `M${left + 0.02},${bottom}H${left + 0.98}V${top}H${left + 0.02}Z`))
      return this.row(row, estimates[row][0], span).map(trace => ({ ...trace, yaxis: `y${suffix(row)}` }))
    })
    const shading = { fillcolor: "rgba(128,140,160,0.08)", line: { width: 0 }, layer: "below" }
    return figureOf(traces, { ...layout, shapes: [{ type: "path", path: cells.join(""), yref: "paper", ...shading }] })
  }

  // The two ends of each input, pushed inwards by spaces so that they keep clear of the next column's.
  across() {
    const ticks = this.sweeps.flatMap(({ input, span }, position) =>
      span.map((code, end) => {
        const text = shortened(valueText(input, code), TICK_WIDTH)
        const push = "\u2007".repeat(text.length - 1)
        return [this.place(position, code), plotlySafe(end ? text + push : push + text)]
      }),
    )
    const [tickvals, ticktext] = [0, 1].map(k => ticks.map(tick => tick[k]))
    const look = { showgrid: false, tickangle: 0, tickfont: { size: 11 }, anchor: "free", ticklabeloverflow: "allow" }
    return { ...axisOver([0, this.sweeps.length]), ...look, tickvals, ticktext, automargin: false }
  }

  row(row, predicted, span) {
    const { setting, emulator } = this.owner
    const [curveColour, pointColour] = emulator.look.palette
    const places = this.sweeps.map(({ grid }, position) => grid.map(code => this.place(position, code)))
    const now = this.columns.map((column, position) => this.place(position, setting[column]))
    const curves = this.sweeps.map(each => each.curves[row])
    const [x, y] = [withGaps(places), withGaps(curves.map(([middle]) => middle))]
    const wasRun = withGaps(
      this.sweeps.map(({ input, grid }) => grid.map(code => input.levels.length || input.runAt.includes(code))),
    )
    const onLevels = values => values.filter((_, i) => wasRun[i])
    const failing = this.sweeps.flatMap((each, position) => stretches(places[position], each.failing))
    // A formula may have no value at some of the points.
    const known = (values, position) =>
      values.filter((_, i) => Number.isFinite(curves[position][1][i] + curves[position][2][i]))
    const band = [
      places.map((each, k) => outline(known(each, k), known(each, k))),
      curves.map(([, lower, upper], k) => outline(known(lower, k), known(upper, k))),
    ]
    const crosshairs = {
      x: withGaps([[0, places.length], ...now.map(at => [at, at])]),
      y: withGaps([[predicted, predicted], ...now.map(() => span)]),
    }
    const point = { color: pointColour, size: 10, line: { color: "white", width: 1.5 } }
    return [
      strips(failing, span, emulator.look.failing.shade),
      shaded(...band.map(withGaps), translucent(curveColour, 0.2)),
      { ...crosshairs, mode: "lines", line: { color: translucent(pointColour, 0.45), width: 1 } },
      { x, y, mode: "lines", line: { color: curveColour, width: 2.5 } },
      { x: onLevels(x), y: onLevels(y), mode: "markers", marker: { color: curveColour, size: 7 } },
      { x: now, y: now.map(() => predicted), mode: "markers", marker: point },
    ]
  }

  reading() {
    const swings = this.sweeps.map(({ curves }) => extent([curves[0][0]]).reduce((low, high) => high - low))
    const [swing, output] = [Math.max(...swings), this.series[0].title]
    const steepest = this.sweeps[swings.indexOf(swing)].input.title
    const failing = this.sweeps.some(each => each.failing.includes(true))
      ? ` ${this.owner.emulator.look.failing.note}`
      : ""
    if (!swing) return `From here, none of these inputs moves ${output} on its own.${failing}`
    return `Of these, ${steepest} can move ${output} most from here, by ${numberText(swing, 3)}.${failing}`
  }

  // Layout that names the rows and columns, for a download, which has no sliders or readouts.
  labels(readouts) {
    const plain = { showarrow: false, yref: "paper", font: { size: 12 } }
    const below = { ...plain, y: 0, yanchor: "top", yshift: -22 }
    const beside = { ...plain, xref: "paper", x: 0, xanchor: "right", xshift: -50, yanchor: "middle" }
    const lines = (name, width, value) => `${wrapped(name, width)}<br><b>${plotlySafe(value)}</b>`
    const inputs = this.sweeps.map(({ input }, position) => ({
      text: lines(input.title, 16, valueText(input, this.owner.setting[this.columns[position]])),
      ...below,
      x: position + 0.5,
    }))
    const outputs = readouts.map(({ label, value, interval }, row) => ({
      text: `${lines(label, 22, value)}<br>${interval.split("\n")[0]}`,
      ...beside,
      y: 1 - (row + 0.5) / readouts.length,
    }))
    return { annotations: [...inputs, ...outputs], margin: { l: 200, r: 10, t: 10, b: 80 } }
  }
}
