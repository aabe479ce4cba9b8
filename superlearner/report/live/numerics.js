// The numerical routines that NumPy and SciPy give Python.

const clip = (value, low, high) => Math.min(Math.max(value, low), high)

// How many of the rising values are below this one, or with `orEqual` at most it.
function countBelow(rising, value, orEqual) {
  let [low, high] = [0, rising.length]
  while (low < high) {
    const middle = (low + high) >> 1
    if (orEqual ? rising[middle] <= value : rising[middle] < value) low = middle + 1
    else high = middle
  }
  return low
}

// In straight lines, and level past the ends.
function interpolate(wanted, known, values) {
  if (Number.isNaN(wanted)) return NaN
  const above = countBelow(known, wanted, true)
  if (above === 0) return values[0]
  if (above === known.length) return values[above - 1]
  const share = (wanted - known[above - 1]) / (known[above] - known[above - 1])
  return values[above - 1] + share * (values[above] - values[above - 1])
}

// The row times a matrix, which is kept row after row, added to `result`.
function addProduct(result, row, matrix) {
  const width = result.length
  for (let i = 0; i < row.length; i++) {
    const factor = row[i]
    if (factor !== 0) for (let j = 0; j < width; j++) result[j] += factor * matrix[i * width + j]
  }
  return result
}

function squaredDistance(point, rows, row) {
  const start = row * point.length
  let total = 0
  for (let j = 0; j < point.length; j++) {
    const gap = point[j] - rows[start + j]
    total += gap * gap
  }
  return total
}

// Fills `positions` with the nearest rows, nearest first. `ranks` is room to work in, of the same length.
function findNearest(point, rows, tieBreak, positions, ranks) {
  const [last, count] = [positions.length - 1, rows.length / point.length]
  ranks.fill(Infinity)
  positions.fill(0)
  for (let row = 0; row < count; row++) {
    const rank = squaredDistance(point, rows, row) * (1 + tieBreak * row)
    if (!(rank < ranks[last])) continue
    let place = last
    for (; place > 0 && ranks[place - 1] > rank; place--) {
      ranks[place] = ranks[place - 1]
      positions[place] = positions[place - 1]
    }
    ranks[place] = rank
    positions[place] = row
  }
}

// The normal distribution's lower half is tabled, by adding up its area from far out. Series fill in between.
const TAIL_END = -12
const TAIL_STEP = 1 / 256
const TAIL_DENSITIES = Float64Array.from(
  { length: 1 - TAIL_END / TAIL_STEP },
  (_, i) => Math.exp(-((TAIL_END + i * TAIL_STEP) ** 2) / 2) / Math.sqrt(2 * Math.PI),
)
const TAIL_AREAS = new Float64Array(TAIL_DENSITIES.length)
for (let i = 1; i < TAIL_AREAS.length; i++)
  TAIL_AREAS[i] = TAIL_AREAS[i - 1] + areaFrom(i - 1, TAIL_STEP / 2) - areaFrom(i, -TAIL_STEP / 2)

function areaFrom(entry, h) {
  const x = TAIL_END + entry * TAIL_STEP
  return TAIL_DENSITIES[entry] * h * (1 + h * (-x / 2 + h * ((x * x - 1) / 6 + (h * x * (3 - x * x)) / 24)))
}

function ndtr(score) {
  if (score > 0) return 1 - ndtr(-score)
  if (score <= TAIL_END) return 0
  const entry = Math.round((score - TAIL_END) / TAIL_STEP)
  return TAIL_AREAS[entry] + areaFrom(entry, score - TAIL_END - entry * TAIL_STEP)
}

function ndtri(share) {
  if (share > 0.5) return -ndtri(1 - share)
  if (!(share > 0)) return share === 0 ? -Infinity : NaN
  const entry = countBelow(TAIL_AREAS, share, true) - 1
  const x = TAIL_END + entry * TAIL_STEP
  const u = (share - TAIL_AREAS[entry]) / TAIL_DENSITIES[entry]
  return x + u * (1 + u * (x / 2 + u * ((1 + 2 * x * x) / 6 + (u * x * (7 + 6 * x * x)) / 24)))
}
