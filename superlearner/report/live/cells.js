// From text, as a spreadsheet gives it, to cells and numbers; and back.

// A mistake of the user's. It names the column, the problem and the next step.
class InputError extends Error {
  name = "InputError"
}

const loose = text =>
  text
    .normalize("NFKC")
    .replace(/[\u200b\ufeff]/g, "")
    .trim()
    .replace(/\s+/g, " ")
    .toLowerCase()

// Rows of cells, without the empty ones. A cell in quotes may hold separators and line breaks.
function splitCells(text, separator) {
  const cell = new RegExp(`(?: *"((?:[^"]|"")*)" *|([^${separator}\\n]*))(${separator}|\\n)`, "gy")
  const rows = [[]]
  for (const [, inQuotes, bare, end] of `${text.replace(/\r\n?/g, "\n")}\n`.matchAll(cell)) {
    rows.at(-1).push((bare ?? inQuotes.replaceAll('""', '"')).trim())
    if (end === "\n") rows.push([])
  }
  return rows.filter(row => row.some(Boolean))
}

const NUMERAL = /^([+-]?)[$€£]?(-?)([\d.,]*\d[.,]?)(?:[ed]([+-]?\d+))?(%?)[$€£]?$/

function numeralOf(text) {
  const bare = loose(text)
    .replace(/[−–]/g, "-")
    .replace(/^\((.*)\)$/, "-$1")
  return bare.replace(/(?<=\d)[ '’](?=\d{3}(?!\d))| (?=[%$€£])|(?<=[$€£]) /g, "").match(NUMERAL)
}

// Which of "." and "," these digits could have as their decimal mark.
function possibleMarks(digits) {
  const fits = (mark, group) => new RegExp(`^(\\d*|[1-9]\\d{0,2}([${group}]\\d{3})+)([${mark}]\\d*)?$`).test(digits)
  return [...(fits(".", ",") ? "." : ""), ...(fits(",", ".") ? "," : "")]
}

// The mark that some of the cells leave no doubt of, if they all agree.
function decimalMark(cells) {
  const possible = cells.map(cell => possibleMarks(numeralOf(cell)?.[3] ?? ""))
  const certain = new Set(possible.filter(marks => marks.length === 1).flat())
  return certain.size === 1 ? [...certain][0] : null
}

// `mark` settles 1,200 and 1.200. `where` begins a message.
function readNumber(text, mark, where) {
  const [, sign, innerSign, digits = "", exponent = 0, percent] = numeralOf(text) ?? []
  const marks = digits ? possibleMarks(digits) : []
  if (marks.length > 1 && !mark && digits.includes(",")) {
    const meanings = `${digits.replace(",", "")} or ${digits.replace(",", ".")}`
    throw new InputError(`${where}, which could mean ${meanings}. Write it as one of those.`)
  }
  const own = marks.includes(mark) ? mark : marks[0]
  const plain = digits.replaceAll(own === "." ? "," : ".", "").replace(",", ".")
  const size = Number(`${plain}e${Number(exponent) - (percent ? 2 : 0)}`)
  if (!marks.length || !Number.isFinite(size))
    throw new InputError(`${where}. It must be a number, such as 0.5 or 1e-7.`)
  return sign === "-" || innerSign ? -size : size
}

// Text that a spreadsheet would run as a formula gets an apostrophe before it.
function joinCells(rows, separator, mark, formulaStart) {
  const formula = new RegExp(`^${formulaStart}`)
  const written = cell => {
    if (typeof cell === "number") return Number.isFinite(cell) ? String(cell).replace(".", mark) : ""
    const text = formula.test(cell) && !numeralOf(cell) ? `'${cell}` : cell
    return /["\n\r\t;,]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text
  }
  return rows.map(row => `${row.map(written).join(separator)}\n`).join("")
}
