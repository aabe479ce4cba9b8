// One input swept across its range, at many settings of the others. It is worked out a little at a time.

const [EFFECT_POINTS, FAN_POINTS] = [25, 7]

const isAllowed = (range, code) => (range.allowed ? range.allowed.includes(code) : within(code, range.span))

// From a number between 0 and 1 to one of the values that a range allows, evenly.
function spreadOver(input, { allowed, span }, unit) {
  if (allowed) return allowed[Math.min(Math.floor(unit * allowed.length), allowed.length - 1)]
  if (input.kind !== "whole") return codeAt(unit, span, isOnLog(input, span))
  return Math.min(Math.floor(codeAt(unit, [span[0], span[1] + 1], isOnLog(input, span))), span[1])
}

function rowsOf(written) {
  const values = readArray(written)
  const [count, width] = values.shape
  return Array.from({ length: count }, (_, row) => [...values.subarray(row * width, (row + 1) * width)])
}

class Traces {
  // `pool` has the `runs`, and `units` to draw settings evenly. There is one of the `ranges` for each input.
  constructor(emulator, pool, { series, column, ranges, count }) {
    const { inputs, effects } = emulator
    const input = inputs[column]
    Object.assign(this, { emulator, pool, series, column, input, lines: [] })
    const { allowed, span } = ranges[column]
    const marks = series.axis
      ? []
      : [...input.runAt, ...(span && !span.every(end => within(end, input.covered)) ? input.covered : [])]
    this.grid = allowed ?? gridOver(input, span, series.axis ? FAN_POINTS : EFFECT_POINTS, marks)
    const runs = pool.runs.filter(run => run.every((code, j) => isAllowed(ranges[j], code)))
    const spread = units => units.map((unit, j) => spreadOver(inputs[j], ranges[j], unit))
    this.isFromRuns = effects.areDependent && runs.length > 0
    this.rows = this.isFromRuns ? runs.slice(0, count) : pool.units.slice(0, count).map(spread)
    this.steps = this.work()
  }

  // Goes on for about that many milliseconds, and says whether it has finished.
  advance(milliseconds) {
    const until = performance.now() + milliseconds
    do this.isDone = this.steps.next().done
    while (!this.isDone && performance.now() < until)
    return this.isDone
  }

  along(row, find) {
    return this.grid.map(code => find(row.with(this.column, code)))
  }

  *work() {
    const { emulator, series, rows } = this
    const result = (number, given) => emulator.work([number], given)[0]
    // For each point of the grid, one number or a whole curve.
    this.means = this.grid.map(() => new Float64Array(series.axis?.values.length ?? 1))
    for (const [done, row] of rows.entries()) {
      const found = this.along(row, setting => result(series.predicted, { setting }))
      found.forEach((values, i) =>
        values.forEach((value, k) => (this.means[i][k] += (value - this.means[i][k]) / (done + 1))),
      )
      this.lines.push(found.map(values => values[0]))
      yield
    }
    const { failingTraces, bandRuns } = emulator.effects
    this.failing = yield* this.averaged(rows.slice(0, failingTraces), setting => emulator.isLikelyToFail(setting))
    if (series.axis) return
    // The other inputs stay as they were run, so that the band shows the doubt that this input adds.
    const reaches = yield* this.averaged(
      this.pool.runs.slice(0, bandRuns),
      setting => result(series.reach, { setting })[0],
    )
    this.bounds = this.means.map((mean, i) => result(series.around, { mean, reach: [reaches[i]] }))
  }

  *averaged(rows, find) {
    const means = this.grid.map(() => 0)
    for (const row of rows) {
      this.along(row, find).forEach((value, i) => (means[i] += value / rows.length))
      yield
    }
    return means
  }
}
