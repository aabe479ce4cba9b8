// The plain forms of superlearner/predictors/, for one row at a time. This is all that is written in both languages.
// Each function takes a packed form, and the constants of its Python module, and gives the function that evaluates it.

const FORMS = {
  polynomial({ terms, coefficients }, { FARTHEST_FACTOR }) {
    const degree = terms.shape[1]
    const farthest = degree > 1 ? FARTHEST_FACTOR : Infinity
    return x => {
      let total = 0
      for (let term = 0; term < coefficients.length; term++) {
        let product = coefficients[term]
        for (let i = term * degree; i < (term + 1) * degree; i++)
          if (terms[i] >= 0) product *= clip(x[terms[i]], -farthest, farthest)
        total += product
      }
      return total
    }
  },

  network({ activation, weights, biases }) {
    const activate = { tanh: Math.tanh, relu: v => Math.max(v, 0), silu: v => v / (1 + Math.exp(-v)) }[activation]
    const layers = biases.map(bias => new Float64Array(bias.length))
    return x => {
      let values = x
      for (let k = 0; k < layers.length; k++) {
        if (k) for (let j = 0; j < values.length; j++) values[j] = activate(values[j])
        layers[k].set(biases[k])
        values = addProduct(layers[k], values, weights[k])
      }
      return values[0]
    }
  },

  kernel({ shape, weights, axes, centres, coefficients }, { FLOOR }) {
    const [count, width] = centres.shape
    const byAxis = Float64Array.from(centres, (_, i) => centres[(i % count) * width + Math.floor(i / count)])
    const [point, squares] = [new Float64Array(width), new Float64Array(count)]
    const summed = shape === "gaussian" ? gaussianLayers : maternLayers
    return x => {
      squaredDistances(addProduct(point.fill(0), x, axes), byAxis, squares)
      return summed(squares, weights, coefficients, FLOOR)
    }
  },

  trees({ feature, value, left, right }) {
    const isBranch = new Uint8Array(feature.length)
    for (let node = 0; node < feature.length; node++)
      if (feature[node] >= 0) isBranch[left[node]] = isBranch[right[node]] = 1
    const roots = Int32Array.from(feature.keys()).filter(node => !isBranch[node])
    const [input, below, above] = [feature, left, right].map(each => Int32Array.from(each))
    return x => {
      let total = 0
      for (let tree = 0; tree < roots.length; tree++) {
        let node = roots[tree]
        while (input[node] >= 0) node = x[input[node]] <= value[node] ? below[node] : above[node]
        total += value[node]
      }
      return total
    }
  },

  neighbours({ points, values, weights, count }, { TOUCHING }) {
    const edge = Math.min(count, values.length - 1)
    const [positions, squares] = [new Float64Array(edge + 1), new Float64Array(edge + 1)]
    const closeness = k => 1 / Math.sqrt(squares[k] + TOUCHING)
    return x => {
      findNearest(x, points, 0, positions, squares)
      let [total, weighed] = [0, 0]
      for (let k = 0; k <= edge; k++) {
        const weight = weights[positions[k]] * (closeness(k) - (1 - TOUCHING) * closeness(edge))
        total += weight * values[positions[k]]
        weighed += weight
      }
      return total / weighed
    }
  },
}

// Nearly all of a prediction is spent in these three. Short loops over all the centres are twice as fast as one long one.
function squaredDistances(point, byAxis, squares) {
  const count = squares.fill(0).length
  for (let j = 0; j < point.length; j++) {
    const along = point[j]
    const start = j * count
    for (let i = 0; i < count; i++) {
      const gap = along - byAxis[start + i]
      squares[i] += gap * gap
    }
  }
}

function gaussianLayers(squares, weights, coefficients, floor) {
  const layer = squares // which it overwrites
  let total = 0
  for (let i = 0; i < layer.length; i++) layer[i] = Math.exp(-squares[i])
  for (let k = 0; k < weights.length; k++) {
    let sum = 0
    for (let i = 0; i < layer.length; i++) {
      const height = layer[i]
      sum += height * coefficients[i]
      layer[i] = height < floor ? 0 : height * height * (height * height)
    }
    total += weights[k] * sum
  }
  return total
}

function maternLayers(squares, weights, coefficients) {
  let total = 0
  for (let i = 0; i < squares.length; i++) {
    const distance = Math.min(Math.sqrt(squares[i]), 300)
    let factor = 0
    for (let k = weights.length - 1; k >= 0; k--) factor = factor * distance + weights[k]
    total += factor * Math.exp(-distance) * coefficients[i]
  }
  return total
}

function linked({ kind, low, high, power, shift, stretch, tails }, f) {
  const held = clip(f, low, high)
  let g = held
  if (kind === "logistic") g = 0.5 + 0.5 * Math.tanh(0.5 * held)
  if (kind === "power") g = Math.exp(power ? Math.log1p(power * held) / power : held)
  if (f !== held) g += (f - held) * tails[f < held ? 0 : 1]
  return shift + stretch * g
}

function warpOf({ knots, values, slopes }) {
  const count = knots.shape[1]
  const ownKnots = Array.from({ length: knots.shape[0] }, (_, j) => knots.subarray(j * count, (j + 1) * count))
  return (x, column) => {
    const piece = countBelow(ownKnots[column], x, false)
    const at = column * count + Math.max(piece - 1, 0)
    const along = x - knots[at]
    if (piece === 0 || piece === count) return values[at] + along * slopes[at]
    const width = knots[at + 1] - knots[at]
    const chord = (values[at + 1] - values[at]) / width
    const square = 3 * chord - 2 * slopes[at] - slopes[at + 1]
    const cube = slopes[at] + slopes[at + 1] - 2 * chord
    return values[at] + along * (slopes[at] + (along / width) * (square + (along / width) * cube))
  }
}

function predictorOf({ columns, centre, scale, model, y_centre, y_scale }, constants) {
  const parts = model.parts.map(part => FORMS[part.form](part, constants))
  const warp = model.warp ? warpOf(model.warp) : x => x
  const x = new Float64Array(columns.length)
  return (result, row) => {
    for (let j = 0; j < x.length; j++)
      x[j] = warp(clip((row[columns[j]] - centre[j]) / scale[j], -constants.FARTHEST, constants.FARTHEST), j)
    let f = model.offset
    for (const part of parts) f += part(x)
    result[0] = y_centre + y_scale * linked(model.link, f)
  }
}

function mixtureOf({ inner, outer }, { SCORES, NODES, LEAST_SD, LOG_SDS }) {
  const [hidden, humps] = [inner.shape[1], outer.shape[1] / 3]
  const units = new Float64Array(outer.shape[0]).fill(1)
  const [layer, x] = [units.subarray(0, hidden), units.subarray(hidden)]
  const found = new Float64Array(3 * humps)
  const [weights, means, sds] = [0, 1, 2].map(k => found.subarray(k * humps, (k + 1) * humps))
  const [nodes, scores] = [0, 1].map(() => new Float64Array(humps * NODES.length))
  return (result, row) => {
    x.set(row)
    addProduct(layer.fill(0), x, inner)
    for (let j = 0; j < hidden; j++) layer[j] = Math.tanh(layer[j])
    addProduct(found.fill(0), units, outer)
    const heaviest = Math.max(...weights)
    let total = 0
    for (let k = 0; k < humps; k++) {
      total += weights[k] = Math.exp(weights[k] - heaviest)
      sds[k] = Math.exp(clip(sds[k], LOG_SDS[0], LOG_SDS[1])) + LEAST_SD
      for (let i = 0; i < NODES.length; i++) nodes[k * NODES.length + i] = means[k] + sds[k] * NODES[i]
    }
    if (humps === 1) {
      for (let i = 0; i < result.length; i++) result[i] = means[0] + sds[0] * SCORES[i]
      return
    }
    nodes.sort()
    for (let i = 0; i < nodes.length; i++) {
      let below = 0
      for (let k = 0; k < humps; k++) below += (weights[k] / total) * ndtr((nodes[i] - means[k]) / sds[k])
      scores[i] = ndtri(clip(below, 1e-12, 1 - 1e-12))
    }
    for (let i = 0; i < result.length; i++) result[i] = interpolate(SCORES[i], scores, nodes)
  }
}

const applied = ({ mean, basis }, scores) => addProduct(Float64Array.from(mean), scores, basis)

function landmarksOf({ timing, in_pairs }, scores, reach) {
  const marks = applied(timing, scores).map(each => clip(each, -3 * reach, reach))
  if (!in_pairs) {
    for (let k = 1; k < marks.length; k++) marks[k] = marks[k - 1] + Math.exp(marks[k])
    return marks
  }
  return marks.map((each, k) => (k % 2 ? marks[k - 1] + Math.exp(each) / 2 : each - Math.exp(marks[k + 1]) / 2)).sort()
}

// Where a place goes when the landmarks go to the anchors.
function mover(landmarks, anchors, reach) {
  const starts = landmarks.map((each, k) => clip(each, -reach, reach) + 1e-7 * k)
  const [last, gaps, far] = [starts.length - 1, Math.min(2, starts.length - 1), 2 * reach]
  const pace = (from, to) => (anchors[to] - anchors[from]) / (starts[to] - starts[from])
  const before = anchors[0] - pace(0, gaps) * (starts[0] + far)
  const after = anchors[last] + pace(last - gaps, last) * (far - starts[last])
  const [known, values] = [Float64Array.of(-far, ...starts, far), Float64Array.of(before, ...anchors, after)]
  return place => interpolate(place, known, values)
}

function curveOf({ scale, offset, ceiling, grid, shape, alignment }, { REACH }) {
  const count = shape.basis.shape[0]
  return (result, scores, along) => {
    const values = applied(shape, scores.subarray(0, count))
    const moved = alignment
      ? mover(landmarksOf(alignment, scores.subarray(count + 1), REACH), alignment.anchors, REACH)
      : place => place
    const size = alignment ? scores[count] : 0
    const factor = alignment ? Math.exp(Math.min(size, Math.log(ceiling))) : 1
    for (let i = 0; i < along.length; i++) {
      const value = interpolate(moved(along[i]), grid, values)
      if (scale === "log") result[i] = Math.exp(Math.min(value + size, ceiling)) - offset
      else result[i] = scale === "root" ? clip(value * factor, 0, ceiling) ** 2 : value * factor
    }
  }
}
