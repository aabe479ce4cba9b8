// From pasted text to settings: which column is which input, and what each cell means.

const MOST_ROWS = 20_000
const MOST_LEADING = 5 // lines, such as a title, that may come before the names

const namesOf = ({ name, title, label }) => [name, title, label]
const heading = text =>
  loose(text)
    .replace(/^'(?=[=+@-])/, "")
    .replace(/[\s_]+/g, " ")

// The positions of the cells that name a column: exactly, or else by its label or in another case.
function positionsOf(column, cells) {
  const fitting = test => [...cells.keys()].filter(position => test(cells[position]))
  const exact = fitting(cell => cell === column.name)
  return exact.length ? exact : fitting(cell => namesOf(column).some(name => name && heading(name) === heading(cell)))
}

// Of the separators and the first few lines, those that name the most inputs.
function findHeader(text, inputs) {
  const readings = ["\t", ";", ",", "|", " "].flatMap(separator => {
    const rows = splitCells(separator === " " ? text.replace(/^ +| +$/gm, "").replace(/ +/g, " ") : text, separator)
    return rows.slice(0, MOST_LEADING).map((names, line) => {
      const named = inputs.filter(input => positionsOf(input, names).length).length
      return { separator, rows, line, named }
    })
  })
  return readings.reduce((best, each) => (each.named > best.named ? each : best))
}

function requireEveryInput(inputs, { rows, line, named }) {
  const wanted = listed(
    inputs.map(input => input.name),
    30,
  )
  if (
    named < inputs.length &&
    inputs.every(
      input =>
        positionsOf(
          input,
          rows.map(row => row[0]),
        ).length,
    )
  )
    throw new InputError("The inputs run down the first column. Turn the table, so that each setting is a row.")
  if (!named) throw new InputError(`The first row must name the inputs: ${wanted}. Copy the names too.`)
  const found = inputs.map(input => positionsOf(input, rows[line]))
  const missing = inputs.filter((_, j) => !found[j].length).map(input => input.name)
  if (missing.length)
    throw new InputError(`The table has no column ${listed(missing)}. The emulator needs every input by name.`)
  const repeated = inputs.find((_, j) => found[j].length > 1)
  if (repeated) throw new InputError(`The table has two columns called ${quoted(repeated.name)}. Remove or rename one.`)
  const shared = inputs.filter((_, j) => found.some((other, k) => k !== j && other[0] === found[j][0]))
  if (shared.length)
    throw new InputError(`One column could be either of ${listed(shared.map(input => input.name))}. Use those names.`)
  return found.flat()
}

// The column `names`, and for each row its `cells`, its `setting`, and its `places` along any curves' axes.
function readPasted(text, emulator) {
  const { inputs, series } = emulator
  const header = findHeader(text, inputs)
  const positions = requireEveryInput(inputs, header)
  const [names, ...body] = header.rows.slice(header.line)
  if (!body.length) throw new InputError("There are names but no rows. Add a row for each setting to predict.")
  if (body.length > MOST_ROWS)
    throw new InputError(
      `That is ${counted(body.length, "row")}, and the limit is ${fixed(MOST_ROWS, 0)}. Paste them in parts.`,
    )

  const axes = series.flatMap(({ axis }) => (axis ? positionsOf(axis, names).map(position => [axis, position]) : []))
  const numeric = [...positions.filter((_, j) => !inputs[j].levels.length), ...axes.map(([, position]) => position)]
  const mark = decimalMark(body.flatMap(cells => numeric.map(position => cells[position] ?? "")))
  const rows = body.map((given, row) => {
    const place = ` in row ${row + 1}`
    if (given.slice(names.length).some(Boolean)) {
      const advice =
        header.separator === "," ? "If commas mark its decimals, copy it from a spreadsheet." : "Name every column."
      throw new InputError(`Row ${row + 1} has ${given.length} cells, and there are ${names.length} names. ${advice}`)
    }
    const cells = names.map((_, position) => given[position] ?? "")
    const setting = inputs.map((input, j) => emulator.code(input, cells[positions[j]], place, mark))
    const places = new Map(axes.map(([axis, position]) => [axis, emulator.place(axis, cells[position], place, mark)]))
    return { cells, setting, places }
  })
  return { names, rows, mark: mark ?? "." }
}

// The table's first row, and then each of the others with its predictions, as `predict_settings` gives them.
function* predictedRows({ names, rows }, emulator, options) {
  const { series, spelling } = emulator
  for (const [row, { cells, setting, places }] of rows.entries()) {
    const isComplete = !setting.some(Number.isNaN)
    const found = emulator
      .estimates(series, setting, options)
      .map(values => thirds(isComplete ? values : values.fill(NaN)))
    const added = series.flatMap((each, k) => {
      const [predicted, lower, upper] = found[k].map(values => emulator.columns(each, values, axis => places.get(axis)))
      return predicted.flatMap(([name, value], i) => [
        [`${name} predicted`, value],
        [`${name} lower`, lower[i][1]],
        [`${name} upper`, upper[i][1]],
      ])
    })
    added.push([spelling.warning, isComplete ? emulator.warningsAt(setting).join(" ") : "An input is missing."])
    // Predictions that were pasted back in give way to the new ones.
    const isNew = new Set(added.map(([name]) => name))
    const kept = values => values.filter((_, position) => !isNew.has(names[position]))
    if (!row) yield [...kept(names), ...added.map(([name]) => name)]
    yield [...kept(cells), ...added.map(([, value]) => value)]
  }
}
