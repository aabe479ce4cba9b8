// Runs what program.py wrote down.

const ARRAY_TYPES = { i1: Int8Array, i2: Int16Array, i4: Int32Array, f4: Float32Array, f8: Float64Array }

function readArray({ type, shape, bytes }) {
  const letters = atob(bytes)
  const raw = new Uint8Array(letters.length)
  for (let i = 0; i < raw.length; i++) raw[i] = letters.charCodeAt(i)
  return Object.assign(new Float64Array(new ARRAY_TYPES[type](raw.buffer)), { shape })
}

function readSlots(runs) {
  const slots = []
  for (let i = 0, slot = 0; i < runs.length; i += 2)
    for (let count = 0; count < runs[i + 1]; count++) slots.push((slot += runs[i]))
  return Int32Array.from(slots)
}

class Program {
  constructor({ size, steps, results, names, arrays }, constants) {
    Object.assign(this, { steps, results, names, arrays, constants })
    this.memory = new Float64Array(size)
    this.actions = new Map()
  }

  // A function from what is given, by name, to a list of those results. It takes only the steps that they need.
  asking(results) {
    const needed = new Set(results.flatMap(result => this.results[result][1]))
    for (const step of needed) for (const earlier of this.steps[step].at(-2)) needed.add(earlier)
    const actions = [...needed].sort((a, b) => a - b).flatMap(step => this.action(step) ?? [])
    const slots = results.map(result => readSlots(this.results[result][0]))
    return given => {
      for (let i = 0; i < actions.length; i++) actions[i](given)
      return slots.map(each => this.gather(each, new Float64Array(each.length)))
    }
  }

  action(step) {
    if (!this.actions.has(step)) this.actions.set(step, this.prepare(this.steps[step]))
    return this.actions.get(step)
  }

  prepare([operation, start, size, times, reads, , holds]) {
    const { memory } = this
    const [a, b = a, c] = (reads = reads.map(readSlots))
    if (operation === "constant") return memory.set(this.unpacked(holds), start)
    if (operation === "given") return given => memory.set(given[holds], start)
    const [loop, single] = [LOOPS[operation], ARITHMETIC[operation]]
    if (loop) return () => loop(memory, start, a, b, c)
    if (single)
      return () => {
        for (let i = 0; i < size; i++) memory[start + i] = single(memory[a[i]], memory[b[i]])
      }
    const ofLines = OF_LINES[operation] ?? MADE[operation](this.unpacked(holds), this.constants)
    return this.lineByLine(ofLines, memory.subarray(start, start + size), reads, times)
  }

  lineByLine(operation, result, reads, times) {
    // Slots that lie side by side are read where they are, which spares copying a table for every setting.
    const isInPlace = slots => slots.every((slot, i) => slot === slots[0] + i)
    const scattered = []
    const wholes = reads.map(slots => {
      if (isInPlace(slots)) return this.memory.subarray(slots[0], slots[0] + slots.length)
      scattered.push({ slots, copy: new Float64Array(slots.length) })
      return scattered.at(-1).copy
    })
    const part = (whole, k) => whole.subarray((k * whole.length) / times, ((k + 1) * whole.length) / times)
    const calls = Array.from({ length: times }, (_, k) => [result, ...wholes].map(whole => part(whole, k)))
    return () => {
      for (const { slots, copy } of scattered) this.gather(slots, copy)
      for (const lines of calls) operation(lines[0], lines[1], lines[2], lines[3])
    }
  }

  gather(slots, values) {
    for (let i = 0; i < slots.length; i++) values[i] = this.memory[slots[i]]
    return values
  }

  // With each array in place of its name.
  unpacked(value) {
    if (typeof value === "string")
      return Object.hasOwn(this.names, value) ? readArray(this.arrays[this.names[value]]) : value
    if (Array.isArray(value)) return value.map(each => this.unpacked(each))
    if (value === null || typeof value !== "object") return value
    return Object.fromEntries(Object.entries(value).map(([name, each]) => [name, this.unpacked(each)]))
  }
}
