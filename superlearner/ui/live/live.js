// Adds to charts/sliders.js what needs the server: frames, and reports of drags and clicks. See component.py.

const CLICK_REACH = 10 // pixels between the pointer and a line that it picks
const DOUBLE_CLICK = 300 // milliseconds
const LOST_REPLY = 3000

export default function ({ parentElement, data, setTriggerValue }) {
  const root = parentElement.querySelector(".live")
  root.live ??= new Live(root)
  root.live.trigger = event => setTriggerValue("event", event)
  root.live.receive(unpack(data))
  return () => root.live.close()
}

function loadPlotly() {
  return (window.superlearnerPlotly ??= new Promise((resolve, reject) => {
    const script = { src: "assets-local/plotly.min.js", onload: () => resolve(window.Plotly), onerror: reject }
    add(document.head, "script", script)
  }))
}

class Live extends Steered {
  constructor(root) {
    super(root)
    const stage = root.querySelector(".stage")
    this.highlight = add(stage, "canvas", { className: "highlight", hidden: true })
    this.tip = add(stage, "div", { className: "tip", hidden: true })
    this.moves = {}
    this.plot.onpointermove = event => this.hover(event)
    this.plot.onpointerleave = () => this.showLine(null)
    this.plot.onclick = event => this.click(event)
    this.keep.onclick = () => this.report({ keep: JSON.stringify(this.seen()) })
    this.closing = new AbortController()
    document.addEventListener("click", event => this.holdBack(event), { capture: true, signal: this.closing.signal })
  }

  close() {
    this.resizes.disconnect()
    this.closing.abort()
    for (const timer of [this.patience, this.clickTimer]) clearTimeout(timer)
    this.Plotly?.purge(this.plot)
  }

  async receive(message) {
    if (message.answers === this.awaited) this.answered()
    await this.show(message)
  }

  async show(message) {
    this.message = message
    this.root.ariaBusy = true
    this.Plotly ??= await loadPlotly()
    setTimeout(() => this.message === message && this.draw())
  }

  move(index, code) {
    this.moves[index] = code
    if (this.held) this.follow()
    else this.flush()
  }

  // One report is in flight at a time. Sending every key press would build a backlog.
  flush() {
    if (this.awaited || this.held || !Object.keys(this.moves).length) return
    this.report({ moves: this.moves })
    this.moves = {}
  }

  // While a slider is held, frames are fetched one at a time, and the page hears nothing until it is let go.
  async follow() {
    const asked = String(new URLSearchParams(this.moves))
    if (this.fetching || !this.held || asked === this.asked) return
    Object.assign(this, { fetching: true, asked })
    const reply = await fetch(`assets-local/frame/${this.message.frames}?${asked}`).catch(() => null)
    const bytes = reply?.ok && new Uint8Array(await reply.arrayBuffer())
    this.fetching = false
    this.follow() // before drawing, so that Python starts on the next frame
    if (bytes && this.held) this.show({ ...this.message, ...unpack(bytes) })
  }

  report(event) {
    this.awaited = `${Date.now()}-${Math.random()}`
    this.trigger({ ...event, id: this.awaited })
    clearTimeout(this.patience)
    this.patience = setTimeout(() => this.answered(), LOST_REPLY)
  }

  answered() {
    clearTimeout(this.patience)
    this.awaited = null
    this.flush()
    if (this.awaited) return
    this.heldButton?.click()
    this.heldButton = null
  }

  // A button that is pressed straight after typing a value must act on that value, so it waits for the answer.
  holdBack(event) {
    const button = event.target.closest("button")
    if (!this.awaited || !button) return
    event.stopPropagation()
    event.preventDefault()
    this.heldButton = button
  }

  draw() {
    this.root.classList.toggle("chooses", this.message.choose_panel)
    return super.draw()
  }

  paint() {
    super.paint()
    if (this.picked) this.showLine(null)
  }

  // The pointer's place in the figure, and the number of the panel under it (-1 for none).
  locate({ clientX, clientY }) {
    const box = this.plot.getBoundingClientRect()
    const [x, y] = [clientX - box.left, clientY - box.top]
    const within = (at, axis) => at >= axis._offset && at <= axis._offset + axis._length
    const panels = Object.values(this.plot._fullLayout?._plots ?? {})
    const under = panels.find(({ xaxis, yaxis }) => within(x, xaxis) && within(y, yaxis))
    return { x, y, panel: under ? Number(under.xaxis._id.slice(1) || 1) - 1 : -1 }
  }

  hover(event) {
    if (!this.message.trace_settings || !this.shown?.length) return
    const { x, y, panel } = this.locate(event)
    if (panel < 0 || event.buttons || this.plot.querySelector(".hovertext")) return this.showLine(null)
    const [xAxis, yAxis] = this.axes(this.shown[0].trace)
    const [xs, toY] = [this.shown[0].x.map(toPixel(xAxis)), toPixel(yAxis)]
    const after = Math.min(Math.max(xs.findLastIndex(at => at <= x) + 1, 1), xs.length - 1)
    const share = (x - xs[after - 1]) / (xs[after] - xs[after - 1])
    const gap = line => Math.abs(toY(line.y[after - 1] * (1 - share) + line.y[after] * share) - y)
    const line = this.shown.reduce((best, each) => (gap(each) < gap(best) ? each : best))
    this.showLine(gap(line) <= CLICK_REACH ? { line, point: share < 0.5 ? after - 1 : after, x } : null)
  }

  showLine(picked) {
    this.picked = picked
    this.tip.hidden = this.highlight.hidden = !picked
    if (!picked) return
    const { line, point, x } = picked
    this.stroke(this.highlight, [line], { color: getComputedStyle(this.root).color, width: 2.5 })
    const { output, inputs, hint } = this.message.trace_settings
    const text = (code, levels = []) =>
      levels[code] ?? String(Number.isSafeInteger(code) ? code : Number(code.toPrecision(5)))
    const code = ({ codes }) => (codes ? codes[line.row] : line.x[point])
    const rows = inputs.map(each => [each.label, text(code(each), each.levels)])
    this.tip.replaceChildren()
    for (const cell of [[output, text(line.y[point])], ...rows].flat()) add(this.tip, "span", { textContent: cell })
    add(this.tip, "em", { textContent: hint })
    const flip = x > this.plot.clientWidth / 2
    this.tip.style.left = `${flip ? Math.max(0, x - 24 - this.tip.offsetWidth) : x + 24}px`
  }

  click(event) {
    if (this.message.choose_panel) {
      const { panel } = this.locate(event)
      return panel >= 0 && this.report({ panel })
    }
    this.hover(event)
    clearTimeout(this.clickTimer)
    const { picked } = this
    const double = event.timeStamp - this.clickedAt < DOUBLE_CLICK // which resets the zoom
    this.clickedAt = event.timeStamp
    if (picked && !double)
      this.clickTimer = setTimeout(() => this.report({ trace: picked.line.row, point: picked.point }), DOUBLE_CLICK)
  }
}
