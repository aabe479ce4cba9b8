// Traces as a figure, with its reading: PDP and ICE for a number, and a fan of lines for a curve.

// `held` is the span that the y axis keeps to, as far as it can, while the traces are changing.
function effectChart(traces, held) {
  const chart = (traces.series.axis ? fanChart : iceChart)(traces, held)
  const [yaxis, title] = [
    axisOver(chart.span, traces.series.log),
    { text: plotlySafe(shortened(traces.series.title, 40)) },
  ]
  const size = { height: isNarrow() ? 290 : 430, margin: { l: 56, r: 12, t: 30, b: 46 }, showlegend: true }
  return { ...chart, figure: figureOf(chart.data, { ...size, ...chart.layout, yaxis: { ...yaxis, title } }) }
}

const spanFor = (lists, held, log) => (held ? steadySpan(held, lists, log) : padded(extent(lists), 0.05, log))

function iceChart(traces, held) {
  const { emulator, series, input, grid, lines, bounds, failing = [] } = traces
  const { palette, grey, failing: pink } = emulator.look
  const mean = traces.means.map(([value]) => value)
  const [lower, upper] = [0, 1].map(side => bounds?.map(pair => pair[side]) ?? [])
  const wasCovered = (_, i) => within(grid[i], input.covered) // further out, the band would dwarf the rest
  const span = spanFor([...lines, lower.filter(wasCovered), upper.filter(wasCovered)], held, series.log)

  const [first, last] = [grid[0], grid.at(-1)]
  const beyond = [
    [first, Math.min(input.covered[0], last)],
    [Math.max(input.covered[1], first), last],
  ].filter(([from, to]) => from < to)
  const least = Math.min(...failing)
  const fails = [share => share > least + pink.notably, share => share > 0.5].map(test =>
    stretches(grid, failing.map(test)),
  )
  const floats = Float64Array.from(withGaps(lines))
  const line = { color: translucent(palette[0], clip(3.6 / Math.sqrt(traces.rows.length), 0.03, 0.6)), width: 1.2 }
  const isLevel = (_, i) => input.levels.length || grid.length === 1 || input.runAt.includes(grid[i])
  const marker = { color: palette[1], size: 10, line: { color: "white", width: 1.5 } }
  const band = shaded(
    bounds ? outline(grid, grid) : [NaN],
    bounds ? outline(lower, upper) : [NaN],
    translucent(palette[1], 0.35),
  )
  const data = [
    strips(beyond, span, translucent(grey, 0.3)),
    ...fails.map(spans => strips(spans, span, pink.shade)),
    {
      x: [...grid, NaN],
      y: [0, floats.length],
      mode: "lines",
      line,
      meta: { bundle: [...lines.keys()] },
      showlegend: false,
    },
    { ...band, name: `Emulator's error (${percentText(emulator.effects.bandLevel)})` },
    lineOf(grid, mean, "Average (PDP)", { color: palette[1], width: 4 }),
    { x: grid.filter(isLevel), y: mean.filter(isLevel), mode: "markers", marker, showlegend: false, cliponaxis: false },
  ]
  const log = isOnLog(input, grid)
  const xaxis = {
    ...axisOver(padded([first, last], input.levels.length || grid.length === 1 ? 0.12 : 0, log), log),
    ...(input.levels.length && {
      tickvals: grid,
      ticktext: grid.map(code => plotlySafe(shortened(input.levels[code], 18))),
    }),
    showgrid: false,
    title: { text: plotlySafe(shortened(input.title, 50)) },
  }
  const doubts = [beyond.length && "The grey part lies beyond the runs.", fails.flat().length && pink.note]
  return {
    data,
    floats,
    span,
    layout: { xaxis },
    reading: [iceReading(traces, mean), ...doubts.filter(Boolean)].join(" "),
  }
}

function iceReading({ series, input, grid }, mean) {
  const at = point => valueText(input, grid.at(point))
  if (grid.length === 1) return `${input.title} is held at ${at(0)}. Widen its range to see what it does.`
  if (mean.some(Number.isNaN)) return `${series.title} has no value at some of these settings. Narrow the ranges.`
  const [least, most] = extent([mean])
  const ends = [most, least].map(
    value => `${numberText(value, 3)} where ${value === most ? input.title : "it"} is ${at(mean.indexOf(value))}`,
  )
  if (numberText(least, 3) === numberText(most, 3))
    return `On average, ${series.title} stays near ${numberText(most, 3)} as ${input.title} changes.`
  return `On average, ${series.title} is highest at ${ends[0]}, and lowest at ${ends[1]}.`
}

function fanChart({ emulator, series, input, grid, means, failing = [] }, held) {
  const { palette, lowToHigh } = emulator.look
  const { axis } = series
  const doubts = [
    ["lie beyond the runs", grid.filter(code => !within(code, input.covered))],
    ["are likely to fail", grid.filter((_, i) => failing[i] > 0.5)],
  ].filter(([, codes]) => codes.length)
  const data = grid.map((code, i) => {
    const shade = Math.round(shareOf(i, [0, grid.length - 1]) * (lowToHigh.length - 1))
    const color = input.levels.length ? palette[i % palette.length] : lowToHigh[shade]
    const dash = doubts.some(([, codes]) => codes.includes(code)) ? "dot" : "solid"
    return lineOf(drawnOf(axis, axis.values), drawnOf(axis, means[i]), valueText(input, code), {
      color,
      width: 3,
      dash,
    })
  })
  const swings = axis.values.map((_, point) =>
    extent([means.map(curve => curve[point])]).reduce((low, high) => high - low),
  )
  const swing = extent([swings])[1]
  const reading = [
    `Each line is the average at one value of ${input.title}.`,
    `They differ most at ${placeText(axis, swings.indexOf(swing))}, by ${numberText(swing, 3)}.`,
    ...doubts.map(
      ([doubt, codes]) =>
        `Settings at ${listed(
          codes.map(code => valueText(input, code)),
          3,
        )} ${doubt}.`,
    ),
  ]
  return { data, span: spanFor(means, held, false), layout: { xaxis: alongAxis(axis) }, reading: reading.join(" ") }
}
