// What does one input do? It holds the choice of input and output, the ranges and the number of traces.

const [FEWEST_TRACES, FIRST_TRACES] = [10, 100]
const RESTING_WORK = 40 // milliseconds between frames, when no slider is held

class Effects {
  constructor(root, emulator) {
    Object.assign(this, { root, emulator, isDragging: false })
    this.pool = { units: rowsOf(emulator.effects.units), runs: rowsOf(emulator.effects.runs) }
    this.chart = new Chart(this.part(".charts"), this)
    this.refresh = oncePerFrame(root, () => this.draw())
    fillSelect(
      this.part(".input"),
      emulator.order.map(column => emulator.inputs[column].title),
    )
    fillSelect(
      this.part(".output"),
      emulator.series.map(each => each.title),
    )
    const counts = { min: FEWEST_TRACES, max: this.pool.units.length, step: FEWEST_TRACES, value: FIRST_TRACES }
    Object.assign(this.part(".traces"), counts).oninput = () => this.restart()
    this.part(".input").onchange = this.part(".output").onchange = () => {
      this.span = null
      this.restart()
    }
    this.part(".reset").onclick = () => this.resetRanges()
    root.onpointerdown = ({ target }) => (this.isDragging = target.type === "range")
    for (const name of ["pointerup", "pointercancel"]) window.addEventListener(name, () => this.release())
    this.resetRanges()
  }

  part(selector) {
    return this.root.querySelector(selector)
  }

  release() {
    if (this.isDragging) this.refresh()
    this.isDragging = false
  }

  resetRanges() {
    const { inputs, order } = this.emulator
    this.ranges = inputs.map(input => (input.levels.length ? { allowed: input.allowed } : { span: input.range }))
    this.part(".ranges").replaceChildren()
    for (const column of order) {
      const control = add(this.part(".ranges"), "div", {
        className: "range",
        role: "group",
        ariaLabel: inputs[column].title,
      })
      const heading = add(control, "div")
      add(heading, "span", { textContent: inputs[column].title, title: inputs[column].title })
      if (inputs[column].levels.length) this.addLevels(control, column)
      else this.addEnds(control, add(heading, "output"), column)
    }
    this.restart()
  }

  addLevels(control, column) {
    const ticks = add(control, "div", { className: "ticks" })
    for (const [code, level] of this.emulator.inputs[column].levels.entries())
      addTick(ticks, level, this.ranges[column].allowed.includes(code), box => {
        const others = this.ranges[column].allowed.filter(each => each !== code)
        box.checked ||= !others.length
        this.ranges[column] = { allowed: box.checked ? [...others, code].sort((a, b) => a - b) : others }
        this.restart()
      })
  }

  // Two thumbs, which may pass each other.
  addEnds(control, readout, column) {
    const input = this.emulator.inputs[column]
    const [stops, track] = [input.rangeStops, add(control, "div", { className: "ends" })]
    const thumbs = input.range.map((end, k) => {
      const thumb = { type: "range", max: stops.length - 1, value: stops.indexOf(end) }
      return add(track, "input", { ...thumb, ariaLabel: `${input.title}, ${k ? "end" : "start"}` })
    })
    const read = () => {
      const ends = thumbs.map(thumb => Number(thumb.value)).sort((a, b) => a - b)
      this.ranges[column] = { span: ends.map(stop => stops[stop]) }
      readout.textContent = [...new Set(ends)].map(stop => valueText(input, stops[stop])).join(" to ")
      for (const thumb of thumbs) thumb.ariaValueText = valueText(input, stops[thumb.value])
      ends.forEach((stop, k) =>
        track.style.setProperty(k ? "--to" : "--from", percentText(shareOf(stop, [0, stops.length - 1]))),
      )
    }
    read()
    track.oninput = () => {
      read()
      this.restart()
    }
  }

  restart() {
    this.traces = null
    this.refresh()
  }

  async draw() {
    const { emulator, ranges } = this
    const [series, column] = [emulator.series[this.part(".output").value], emulator.order[this.part(".input").value]]
    const count = Number(this.part(".traces").value)
    this.part(".traces + output").textContent = counted(count, "trace")
    const traces = (this.traces ??= new Traces(emulator, this.pool, { series, column, ranges, count }))
    const isDone = traces.advance(this.isDragging ? FRAME_WORK : RESTING_WORK)
    if (!isDone) this.refresh()
    this.chart.isChanging = !isDone
    const { figure, floats, span, reading } = effectChart(traces, isDone && !this.isDragging ? null : this.span)
    this.span = span
    const progress = `Working: ${traces.lines.length} of ${counted(traces.rows.length, "trace")} so far.`
    const note = isDone ? [reading, ...this.remarks(traces)].join(" ") : progress
    return this.chart.show({ figure, floats, note, name: "effect" })
  }

  remarks({ column, rows, isFromRuns }) {
    const { inputs, effects } = this.emulator
    const isBeyond = (input, j) => j !== column && this.ranges[j].span?.some(end => !within(end, input.covered))
    const beyond = inputs.filter(isBeyond).map(input => input.title)
    const others = isFromRuns
      ? `taken from ${counted(rows.length, "run")}`
      : "drawn evenly, since these ranges leave no run"
    const dependent = `The inputs depend on each other, and the others are ${others}.`
    const guesses = `The runs do not cover the values chosen for ${listed(beyond)}. Results there are guesses.`
    return [
      ...(effects.areDependent ? [dependent, "This includes combinations that were never run."] : []),
      ...(beyond.length ? [guesses] : []),
    ]
  }
}
