// What a program's steps do. The names are those in tracing.py. Nothing here knows what an emulator is.

// Of single values. True and false become 1 and 0 as they are stored.
const ARITHMETIC = {
  power: (a, b) => a ** b,
  remainder: (a, b) => (a % b && a < 0 !== b < 0 ? (a % b) + b : a % b),
  hypot: (a, b) => (Math.abs(a) + Math.abs(b) < 1e150 ? Math.sqrt(a * a + b * b) : Math.hypot(a, b)),
  negative: a => -a,
  absolute: Math.abs,
  sign: Math.sign,
  square: a => a * a,
  sqrt: Math.sqrt,
  exp: Math.exp,
  log: Math.log,
  log10: Math.log10,
  sin: Math.sin,
  cos: Math.cos,
  floor: Math.floor,
  ceil: Math.ceil,
  rint: a => (Math.abs(a % 1) === 0.5 ? 2 * Math.round(a / 2) : Math.round(a)),
  ndtr,
  ndtri,
  less: (a, b) => a < b,
  less_equal: (a, b) => a <= b,
  greater: (a, b) => a > b,
  greater_equal: (a, b) => a >= b,
  equal: (a, b) => a === b,
  not_equal: (a, b) => a !== b,
  isnan: Number.isNaN,
  isinf: a => Math.abs(a) === Infinity,
  isfinite: Number.isFinite,
  logical_and: (a, b) => a !== 0 && b !== 0,
  logical_or: (a, b) => a !== 0 || b !== 0,
  logical_not: a => a === 0,
}

// The commonest have a loop each, which is several times faster than a call for each value. They take the memory, the
// first slot to fill, and the slots of each argument.
const LOOPS = {
  add(m, to, a, b) {
    for (let i = 0; i < a.length; i++) m[to + i] = m[a[i]] + m[b[i]]
  },
  subtract(m, to, a, b) {
    for (let i = 0; i < a.length; i++) m[to + i] = m[a[i]] - m[b[i]]
  },
  multiply(m, to, a, b) {
    for (let i = 0; i < a.length; i++) m[to + i] = m[a[i]] * m[b[i]]
  },
  divide(m, to, a, b) {
    for (let i = 0; i < a.length; i++) m[to + i] = m[a[i]] / m[b[i]]
  },
  minimum(m, to, a, b) {
    for (let i = 0; i < a.length; i++) m[to + i] = Math.min(m[a[i]], m[b[i]])
  },
  maximum(m, to, a, b) {
    for (let i = 0; i < a.length; i++) m[to + i] = Math.max(m[a[i]], m[b[i]])
  },
  where(m, to, test, a, b) {
    for (let i = 0; i < a.length; i++) m[to + i] = m[m[test[i]] !== 0 ? a[i] : b[i]]
  },
}

// Of whole lines of values. Each fills its first argument.
const OF_LINES = {
  sum(result, line) {
    let total = 0
    for (let i = 0; i < line.length; i++) total += line[i]
    result[0] = total
  },
  min: (result, line) => (result[0] = line.reduce((a, b) => Math.min(a, b))),
  max: (result, line) => (result[0] = line.reduce((a, b) => Math.max(a, b))),
  argmax: (result, line) => (result[0] = line.indexOf(Math.max(...line))),
  sum_so_far(result, line) {
    for (let i = 0, total = 0; i < line.length; i++) result[i] = total += line[i]
  },
  highest_so_far(result, line) {
    for (let i = 0, highest = -Infinity; i < line.length; i++) result[i] = highest = Math.max(highest, line[i])
  },
  // By insertion, since the lines are short, or nearly in order already.
  sort(result, line) {
    for (let i = 0; i < line.length; i++) {
      let place = i
      for (; place > 0 && result[place - 1] > line[i]; place--) result[place] = result[place - 1]
      result[place] = line[i]
    }
  },
  quantiles(result, line, levels) {
    const known = line.filter(each => !Number.isNaN(each)).sort()
    levels.forEach((level, i) => {
      const place = level * (known.length - 1)
      const [below, above] = [known[Math.floor(place)], known[Math.ceil(place)]]
      result[i] = below + (place % 1) * (above - below)
    })
  },
  take(result, places, table) {
    for (let i = 0; i < places.length; i++) result[i] = table[places[i]]
  },
  search_left(result, values, rising) {
    for (let i = 0; i < values.length; i++) result[i] = countBelow(rising, values[i], false)
  },
  search_right(result, values, rising) {
    for (let i = 0; i < values.length; i++) result[i] = countBelow(rising, values[i], true)
  },
  interpolate(result, wanted, known, values) {
    for (let i = 0; i < wanted.length; i++) result[i] = interpolate(wanted[i], known, values)
  },
}

// These are made from what the step holds, and the constants.
const MADE = {
  predictor: predictorOf,
  mixture: mixtureOf,
  curve: curveOf,
  nearest(count, { TIE_BREAK }) {
    const [positions, ranks] = [new Float64Array(count), new Float64Array(count)]
    return (result, point, rows) => {
      findNearest(point, rows, TIE_BREAK, positions, ranks)
      for (let k = 0; k < count; k++) result[k] = Math.sqrt(squaredDistance(point, rows, positions[k]))
      result.set(positions, count)
    }
  },
}
