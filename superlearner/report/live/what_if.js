// What happens at these settings? It holds the setting, the intervals' options and the scenarios.

const [FIRST_NUMBERS, FIRST_CURVES, MOST_CURVES, FIRST_INPUTS] = [3, 2, 4, 16]
const PAUSE = 200 // milliseconds for which a held slider rests, after which its curves get all their points
const [COLUMN_WIDTH, MOST_COLUMNS] = [100, 8]

class WhatIf {
  constructor(root, emulator) {
    Object.assign(this, { root, emulator, charts: [], onOptions: () => {} })
    this.setting = emulator.inputs.map(input => input.start)
    this.options = { level: 0.9, of: "run" }
    this.scenarios = new Map(emulator.scenarios)
    const [curves, numbers] = [true, false].map(isCurve =>
      emulator.series.filter(each => Boolean(each.axis) === isCurve),
    )
    this.shown = new Set([...curves.slice(0, FIRST_CURVES), ...numbers.slice(0, FIRST_NUMBERS)])
    this.inputsShown = FIRST_INPUTS
    this.refresh = oncePerFrame(root, () => this.draw())
    this.addControls()
    new ResizeObserver(this.refresh).observe(this.part(".heading"))
    this.showScenarios()
    this.refresh()
  }

  part(selector) {
    return this.root.querySelector(selector)
  }

  get isDragging() {
    return this.charts.some(chart => chart.held)
  }

  coverText(covers) {
    return `${percentText(this.options.level)} for ${this.emulator.look.covers[covers[this.options.of]]}`
  }

  get intervalsNote() {
    const exception = this.options.of === "run" ? ", or for the mean where the output is a probability" : ""
    return `Intervals are ${this.coverText({ run: "run", mean: "mean" })}${exception}.`
  }

  addControls() {
    const { series, levels, look, inputs } = this.emulator
    this.part(".menu").hidden = series.length < 2
    for (const each of series)
      addTick(this.part(".outputs"), each.title, this.shown.has(each), box => this.choose(each, box))
    document.addEventListener(
      "pointerdown",
      ({ target }) => target.closest(".menu") || (this.part(".menu").open = false),
    )

    const [level, of] = [this.part(".level"), this.part(".of")]
    fillSelect(
      level,
      levels.map(each => `${percentText(each)} intervals`),
      levels.indexOf(this.options.level),
    )
    fillSelect(
      of,
      Object.values(look.covers).map(text => `for ${text}`),
    )
    level.onchange = of.onchange = () => {
      this.options = { level: levels[level.value], of: Object.keys(look.covers)[of.value] }
      this.showScenarios()
      this.onOptions()
      this.refresh()
    }
    this.part(".reset").onclick = () => this.moveTo(inputs.map(input => input.start))
    this.part(".pin").onsubmit = event => {
      event.preventDefault()
      this.pin(this.part(".pin input").value.trim() || "Scenario")
      event.target.reset()
    }
    Object.assign(this.part(".more"), {
      hidden: inputs.length <= FIRST_INPUTS,
      textContent: `Show all ${inputs.length} inputs`,
    })
    this.part(".more").onclick = ({ target }) => {
      target.hidden = true
      this.inputsShown = inputs.length
      this.refresh()
    }
  }

  choose(series, box) {
    const others = [...this.shown].filter(each => each !== series)
    const isOneTooMany = series.axis && others.filter(each => each.axis).length >= MOST_CURVES
    this.part(".mistake").textContent = isOneTooMany ? `At most ${MOST_CURVES} curves can be shown at once.` : ""
    box.checked = (box.checked && !isOneTooMany) || !others.length
    this.shown = new Set(box.checked ? [...others, series] : others)
    this.refresh()
  }

  // From a slider's code, or from what was typed.
  move(column, moved) {
    const input = this.emulator.inputs[column]
    try {
      const code =
        typeof moved === "string" && !input.levels.length
          ? readNumber(moved, null, `${quoted(input.title)} is ${quoted(moved)}`)
          : Number(moved)
      this.moveTo(this.setting.with(column, input.kind === "whole" ? Math.round(code) : code))
    } catch (error) {
      if (!(error instanceof InputError)) throw error
      this.part(".mistake").textContent = error.message
      this.refresh()
    }
  }

  moveTo(setting) {
    Object.assign(this, { setting, hasPaused: false })
    clearTimeout(this.pause)
    if (this.isDragging) this.pause = setTimeout(() => Object.assign(this, { hasPaused: true }).refresh(), PAUSE)
    if (this.part(".mistake").textContent) this.part(".mistake").textContent = ""
    this.refresh()
  }

  // The inputs go in banks of as many columns as the page has room for.
  layOut() {
    const series = this.emulator.series.filter(each => this.shown.has(each))
    const [curves, numbers] = [series.filter(each => each.axis), series.filter(each => !each.axis)]
    const columns = this.emulator.order.slice(0, this.inputsShown)
    const room = this.root.clientWidth - this.emulator.look.margin.l - (isNarrow() ? 0 : 168)
    const banks = Math.ceil(columns.length / clip(Math.floor(room / COLUMN_WIDTH), 1, MOST_COLUMNS))
    const plan = JSON.stringify([series.map(each => each.name), columns.length, banks])
    if (plan === this.plan) return
    this.plan = plan
    for (const chart of this.charts) chart.remove()
    const parent = this.part(".charts")
    this.charts = curves.length ? [new Forecast(parent, this, curves, columns)] : []
    for (let bank = 0; numbers.length && bank < banks; bank++) {
      const [start, end] = [bank, bank + 1].map(each => Math.ceil((each * columns.length) / banks))
      this.charts.push(new Profiler(parent, this, numbers, columns.slice(start, end)))
    }
  }

  // In a drag, only what is in view follows. The rest catches up when the slider is let go.
  async draw() {
    const { isDragging } = this
    if (!isDragging) this.layOut()
    const charts = this.charts.filter(chart => !isDragging || chart.held || chart.isInView)
    const work =
      isDragging && !this.hasPaused ? FRAME_WORK / charts.filter(chart => chart instanceof Profiler).length : Infinity
    await Promise.all(charts.map(chart => chart.update(work)))
    const settings = [...this.scenarios.values()]
    for (const [k, button] of [...this.part(".pinned").children].entries())
      button.ariaPressed = String(settings[k]) === String(this.setting)
  }

  pin(wanted) {
    let name = wanted
    for (let copy = 2; this.scenarios.has(name); copy++) name = `${wanted} ${copy}`
    this.scenarios.set(name, this.setting)
    this.showScenarios()
    this.refresh()
  }

  showScenarios() {
    const { emulator, scenarios } = this
    this.part(".scenarios").hidden = !scenarios.size
    this.part(".pinned").replaceChildren()
    for (const [name, setting] of scenarios)
      add(this.part(".pinned"), "button", { textContent: name, onclick: () => this.moveTo(setting) })

    const settings = [...scenarios.values()]
    const numbers = emulator.series.filter(each => !each.axis)
    const found = settings.map(setting => emulator.estimates(numbers, setting, this.options))
    const differs = column => settings.some(setting => setting[column] !== settings[0][column])
    const warnings = settings.map(setting => emulator.warningsAt(setting).join(" "))
    const rows = [
      ["", ...scenarios.keys()],
      ...(warnings.some(Boolean) ? [["Warning", ...warnings]] : []),
      ...numbers.map(({ title }, row) => [title, ...found.map(each => `${estimateText(...each[row]).join(" (")})`)]),
      ...emulator.order
        .toSorted((a, b) => differs(b) - differs(a))
        .map(column => [
          emulator.inputs[column].title,
          ...settings.map(each => emulator.inputs[column].levels[each[column]] ?? numberText(each[column], 7)),
        ]),
    ]
    const table = this.part(".scenarios table")
    fillTable(table, rows, row => row === 1 && warnings.some(Boolean))
    const removers = table.insertRow()
    removers.insertCell()
    for (const name of scenarios.keys()) {
      const onclick = () => {
        scenarios.delete(name)
        this.showScenarios()
        this.refresh()
      }
      add(add(removers, "td"), "button", { textContent: "Remove", ariaLabel: `Remove ${name}`, onclick })
    }
    this.part(".scenarios p").textContent = `${this.intervalsNote} What you pin lasts until you close this page.`
  }
}
