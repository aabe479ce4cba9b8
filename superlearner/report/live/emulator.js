// The emulator that contents.py describes. A setting is a list of codes: a number, or a label's position.

const TOLERANCE = 1e-5 // of a value and of the others' spread, in the check. Rounding stays far below it

class Emulator {
  constructor(contents) {
    Object.assign(this, contents, { program: new Program(contents.program, contents.constants) })
    this.series = this.outputs.flatMap(output => output.series)
    this.truths = new Map(this.spelling.truths)
    this.asked = new Map()
  }

  // The program's results of these numbers.
  work(results, given) {
    const key = String(results)
    if (!this.asked.has(key)) this.asked.set(key, this.program.asking(results))
    return this.asked.get(key)(given)
  }

  // For each of the series: predicted, lower and upper values, one after the other.
  estimates(series, setting, { level, of }) {
    const position = this.levels.indexOf(level)
    if (position < 0) throw new InputError(`level is ${level}. This file has ${this.levels.join(", ")}.`)
    if (of !== "run" && of !== "mean")
      throw new InputError(`of is ${quoted(of)}. Use 'run' for one new run, or 'mean' for the mean of many.`)
    return this.work(
      series.map(each => each.estimates[of][position]),
      { setting },
    )
  }

  warningsAt(setting) {
    const [found] = this.work([this.warnings.found], { setting })
    return this.warnings.texts.filter((_, i) => found[i])
  }

  isLikelyToFail(setting) {
    return this.failing !== null && this.work([this.failing], { setting })[0][0] === 1
  }

  // The titles of whatever differs from the answers that Python stored.
  faults() {
    const differs = ({ found, cases, expected }) => {
      const stored = readArray(expected)
      const sizes = stored.filter(Number.isFinite).sort()
      const spread = sizes[Math.floor(0.75 * sizes.length)] - sizes[Math.floor(0.25 * sizes.length)]
      const agrees = (ours, theirs) =>
        Object.is(ours, theirs) ||
        Math.abs(ours - theirs) <= TOLERANCE * (Math.abs(theirs) + spread) + 1e-12 * Math.abs(sizes.at(-1))
      return cases.some((position, row) => {
        const [values] = this.work([found], { setting: this.cases[position] })
        return !values.every((value, i) => agrees(value, stored[row * values.length + i]))
      })
    }
    const { found, expected } = this.warnings
    const warnsAlike = this.cases.every((setting, row) => `${this.work([found], { setting })}` === `${expected[row]}`)
    return [
      ...this.series.filter(each => differs(each.check)).map(each => each.title),
      ...(warnsAlike ? [] : ["Warnings"]),
    ]
  }

  // The code of one value, and NaN for a gap. `place` is such as " in row 3".
  code(input, value, place = "", mark = null) {
    const text = String(value ?? "").trim()
    const where = `${quoted(input.name)} is ${quoted(text)}${place}`
    if (input.levels.includes(text)) return input.levels.indexOf(text)
    if (this.spelling.gaps.includes(text)) return NaN
    if (!input.levels.length) return Number.isFinite(value) ? value : readNumber(text, mark, where)
    const plain = word => loose(word).replace(/^(-?\d+)[.,]0+$/, "$1")
    const key = input.kind === "flag" || typeof value === "boolean" ? word => this.truths.get(plain(word)) : plain
    const fitting = input.levels.filter(level => key(level) === key(text))
    if (fitting.length !== 1) throw new InputError(`${where}. It must be one of ${listed(input.levels, 12)}.`)
    return input.levels.indexOf(fitting[0])
  }

  // Where a number or a date lies along a curve's axis.
  place({ name, values, texts, isDates }, value, place = "", mark = null) {
    const text = String(value ?? "").trim()
    const where = `${quoted(name)} is ${quoted(text)}${place}`
    const ends = `The curves run from ${texts[0]} to ${texts.at(-1)}`
    if (isDates && !texts.includes(text))
      throw new InputError(`${where}. ${ends}. Write one of their dates like those.`)
    const along = isDates ? values[texts.indexOf(text)] : Number.isFinite(value) ? value : readNumber(text, mark, where)
    if (along < values[0] || along > values.at(-1))
      throw new InputError(`${where}. ${ends}, and so have no value there.`)
    return along
  }

  // A series' values as pairs of a column and a number. `placeOn` gives a row's place along an axis, if it has one.
  columns({ name, axis, columns }, values, placeOn) {
    if (!axis) return [[name, values[0]]]
    const along = placeOn(axis)
    return along === undefined
      ? columns.map((each, i) => [each, values[i]])
      : [[name, interpolate(along, axis.values, values)]]
  }

  likeliest({ labels }, chances) {
    return labels[chances.indexOf(Math.max(...chances))]
  }
}

const thirds = values => [0, 1, 2].map(k => values.subarray((k * values.length) / 3, ((k + 1) * values.length) / 3))

// What a page's own scripts may use, as `window.emulator`. Rows go in and come out as in Python's methods of these names.
function publicFace(emulator) {
  function eachRow(rows, answer) {
    if (!Array.isArray(rows) || rows.some(row => row === null || typeof row !== "object"))
      throw new InputError("Give a list of rows, each an object with a value for every input.")
    return rows.map((row, position) => {
      const place = ` in row ${position + 1}`
      const setting = emulator.inputs.map(input => {
        const code = emulator.code(input, Object.hasOwn(row, input.name) ? row[input.name] : null, place)
        if (Number.isNaN(code) && !(input.mayBeEmpty && Object.hasOwn(row, input.name)))
          throw new InputError(`Input ${quoted(input.name)} has no finite number or label${place}. Fill it in.`)
        return code
      })
      return answer(setting, axis =>
        Object.hasOwn(row, axis.name) ? emulator.place(axis, row[axis.name], place) : undefined,
      )
    })
  }

  function predicted(setting, placeOn) {
    const pairs = emulator.outputs.flatMap(output => {
      const found = emulator.work(
        output.series.map(each => each.predicted),
        { setting },
      )
      if (!output.labels) return emulator.columns(output.series[0], found[0], placeOn)
      return [
        [
          output.name,
          emulator.likeliest(
            output,
            found.map(each => each[0]),
          ),
        ],
      ]
    })
    return Object.fromEntries(pairs)
  }

  function bounds(setting, placeOn, options) {
    const found = emulator.estimates(emulator.series, setting, options).map(thirds)
    const side = k => emulator.series.flatMap((each, i) => emulator.columns(each, found[i][k], placeOn))
    return [1, 2].map(k => Object.fromEntries(side(k)))
  }

  return {
    inputs: emulator.inputs.map(each => each.name),
    outputs: emulator.outputs.map(each => each.name),
    predict: rows => eachRow(rows, predicted),
    warnings: rows => eachRow(rows, setting => emulator.warningsAt(setting)),
    interval(rows, level = 0.9, of = "run") {
      const pairs = eachRow(rows, (setting, placeOn) => bounds(setting, placeOn, { level, of }))
      return [0, 1].map(side => pairs.map(pair => pair[side]))
    },
  }
}
