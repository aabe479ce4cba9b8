// Numbers and names as they are shown. The tests hold the numbers to wording.py.

const power = value => Math.floor(Math.log10(Math.abs(value)))
const formats = new Map()

// With commas between thousands. Making a format is slow, so each is kept.
function fixed(value, decimals) {
  const options = { minimumFractionDigits: decimals, maximumFractionDigits: decimals, signDisplay: "negative" }
  if (!formats.has(decimals)) formats.set(decimals, new Intl.NumberFormat("en-US", options))
  return formats.get(decimals).format(value)
}

const scientific = (value, decimals) => value.toExponential(decimals).replace(/(e[+-])(\d)$/, "$10$2")

function numberText(value, digits = 4) {
  if (!Number.isFinite(value)) return "–"
  if (Math.abs(value) >= 10 ** digits - 0.5 && Math.abs(value) < 1e9) return fixed(value, 0)
  const rounded = Number(value.toPrecision(digits))
  return rounded && (power(rounded) < -4 || power(rounded) >= digits) ? scientific(rounded) : String(rounded)
}

// A prediction and its interval, to the precision that the interval supports.
function estimateText(predicted, lower, upper) {
  const width = upper - lower
  if (Number.isNaN(predicted)) return ["–", "no value here"]
  if (!(width > 0 && width < Infinity)) return [numberText(predicted), `${numberText(lower)} to ${numberText(upper)}`]
  const size = power(Math.max(Math.abs(lower), Math.abs(upper)))
  const last = Math.max(Math.min(power(width / 3), size - 1), size - 6)
  const [value, low, high] = [predicted, lower, upper].map(each => {
    const rounded = Number(`${Math.round(each / 10 ** last)}e${last}`)
    if ((size >= -4 && size < 9) || !rounded) return fixed(rounded, size >= -4 ? Math.max(0, -last) : 0)
    return scientific(rounded, Math.max(0, power(rounded) - last))
  })
  return [value, `${low} to ${high}`]
}

// An input's value, with enough digits to place it within its range.
function valueText({ levels, log, kind, covered: [low, high] }, code) {
  if (levels.length) return levels[code]
  if (kind === "whole" || !code) return numberText(code, 7)
  const step = 10 ** (power(log ? code : high - low || code) - 2)
  return numberText(Math.round(code / step) * step, 7)
}

const percentText = share => `${Math.round(100 * share)}%`
const quoted = text => `'${shortened(String(text), 60)}'`
const counted = (count, noun) => `${fixed(count, 0)} ${noun}${count === 1 ? "" : "s"}`

function listed(names, most = 8) {
  const words = names.slice(0, most).map(quoted)
  if (names.length > most) words.push(`${names.length - most} more`)
  return [words.slice(0, -1).join(", "), words.at(-1)].filter(Boolean).join(" and ")
}

function shortened(text, width) {
  const letters = [...text]
  return letters.length > width ? `${letters.slice(0, width - 1).join("")}…` : text
}

// Text that Plotly shows as it is.
const plotlySafe = text => text.replace(/[&<>${]/g, mark => `&#${mark.charCodeAt(0)};`)

// For Plotly, on two lines if it needs them.
function wrapped(text, width) {
  const at = text.length > width ? text.lastIndexOf(" ", width) : -1
  const lines = at > 0 ? [text.slice(0, at), text.slice(at + 1)] : [text]
  return lines.map(line => plotlySafe(shortened(line, width))).join("<br>")
}
