// A panel for each output that is a curve, with the pinned scenarios, over a slider for each input.

const placeText = ({ title, texts, values, isDates, isNamed }, point) =>
  isDates ? texts[point] : `${isNamed ? `${title} ` : ""}${numberText(values[point])}`
const drawnOf = (axis, values) => axis.drawn.map(point => values[point])
const alongAxis = axis => ({ ...axis.layout, fixedrange: true, ...(isNarrow() && axis.isDates && { tickangle: 30 }) })

class Forecast extends Chart {
  constructor(parent, owner, series, columns) {
    super(parent, owner)
    Object.assign(this, { series, columns, pinned: new WeakMap() })
  }

  update() {
    const { emulator, setting, options } = this.owner
    const found = emulator.estimates(this.series, setting, options).map(thirds)
    const warnings = emulator.warningsAt(setting)
    return this.show({
      figure: this.figure(found),
      name: "forecast",
      note: warnings.join(" ") || this.reading(this.series[0], ...found[0]),
      warns: warnings.length > 0,
      sliders: this.columns.map(column => sliderOf(emulator.inputs[column], setting[column])),
    })
  }

  figure(found) {
    const { emulator, scenarios } = this.owner
    const { palette } = emulator.look
    const count = this.series.length
    const layout = {
      height: isNarrow() ? 60 + 220 * count : 330,
      margin: { l: 56, r: 12, t: 30, b: 46 },
      showlegend: true,
    }
    const traces = this.series.flatMap(({ axis, title, span, covers }, panel) => {
      const [predicted, lower, upper] = found[panel].map(values => drawnOf(axis, values))
      const x = drawnOf(axis, axis.values)
      const pinned = [...scenarios].map(([name, setting], k) => {
        const look = { color: palette[2 + (k % (palette.length - 2))], width: 2, dash: "dash" }
        return lineOf(x, drawnOf(axis, this.curvesAt(setting)[panel]), name, look)
      })
      // Side by side; or on a phone, one under another.
      const gap = (isNarrow() ? 0.26 : 0.16) / count
      const [start, end] = [(panel * (1 + gap)) / count, Math.min(1, ((panel + 1) * (1 + gap)) / count - gap)]
      const [across, up] = isNarrow()
        ? [
            [0, 1],
            [1 - end, 1 - start],
          ]
        : [
            [start, end],
            [0, 1],
          ]
      const shown = steadySpan(padded(span, 0.07), [lower, upper, ...pinned.map(each => each.y)])
      const [xaxis, yaxis] = [`x${suffix(panel)}`, `y${suffix(panel)}`]
      layout[`xaxis${suffix(panel)}`] = { ...alongAxis(axis), domain: across, anchor: yaxis }
      layout[`yaxis${suffix(panel)}`] = {
        ...axisOver(shown),
        domain: up,
        anchor: xaxis,
        title: { text: plotlySafe(shortened(title, 32)) },
      }
      const band = shaded(outline(x, x), outline(lower, upper), translucent(palette[0], 0.22))
      const own = lineOf(x, predicted, "This setting", { color: palette[0], width: 3.5 })
      const drawn = [{ ...band, name: this.owner.coverText(covers) }, ...pinned, own]
      return drawn.map(trace => ({ ...trace, xaxis, yaxis, showlegend: panel === 0, legendgroup: trace.name }))
    })
    return figureOf(traces, layout)
  }

  curvesAt(setting) {
    const predicted = this.series.map(each => each.predicted)
    if (!this.pinned.has(setting)) this.pinned.set(setting, this.owner.emulator.work(predicted, { setting }))
    return this.pinned.get(setting)
  }

  reading({ title, axis }, predicted, lower, upper) {
    const [top, last] = [predicted.indexOf(extent([predicted])[1]), predicted.length - 1]
    const at = point => `${estimateText(predicted[point], lower[point], upper[point]).join(" (")})`
    if (top <= 0 || predicted[top] === predicted[last]) return `${title} starts at ${at(0)}, and ends at ${at(last)}.`
    return `${title} is highest at ${placeText(axis, top)}, with ${at(top)}, and ends at ${at(last)}.`
  }
}
