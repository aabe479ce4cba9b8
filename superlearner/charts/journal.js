// A figure as a file at a journal's column width.

class Journal {
  static PIXELS_PER_MM = 4.4 // at which type of 11 pixels prints at 7.1 points, and of 12.5 at 8.1
  static COLUMNS = { 1: { mm: 85, type: 11, ink: 0.6 }, 2: { mm: 180, type: 12.5, ink: 0.85 } }
  static MOST_PIXELS = 16e6 // of a canvas, in Safari

  constructor(Plotly, columns) {
    Object.assign(this, { Plotly }, Journal.COLUMNS[columns])
  }

  // `traceOf` gives a trace with its lines: all of them, or for measuring just one. `isCut` tells of shortened words.
  svg(figure, names, traceOf) {
    const font = { color: "#222", family: "Arial, Helvetica, sans-serif", size: this.type }
    const reflow = new Reflow(figure, names, Math.round(this.mm * Journal.PIXELS_PER_MM), font)
    return outOfSight(this.Plotly, async plot => {
      const draw = ({ data, layout }, whole) => {
        const traces = data.map(trace => this.thinned(traceOf(trace, whole)))
        const white = { ...structuredClone(layout), paper_bgcolor: "white", plot_bgcolor: "white" }
        const config = { staticPlot: true, plotGlPixelRatio: 3 }
        return this.Plotly.newPlot(plot, traces, themed(white, font, "#e3e3e3"), config)
      }
      const fitted = await reflow.fit(plot, draw)
      await draw(fitted, true)
      fitWords(plot)
      const isCut = [...plot.querySelectorAll("svg text")].some(node => node.textContent.includes("…"))
      const { width, height } = fitted.layout
      const heightInMm = (this.mm * height) / width
      const size = `width="${this.mm}mm" height="${heightInMm.toFixed(2)}mm" viewBox="0 0 ${width} ${height}"`
      const sized = tag => tag.replace(/ (width|height|viewBox)="[^"]*"/g, "").replace("<svg", `<svg ${size}`)
      const text = this.Plotly.Snapshot.toSVG(plot, "svg").replace(/<svg[^>]*>/, sized)
      return { blob: new Blob([text], { type: "image/svg+xml" }), height: heightInMm, isCut }
    })
  }

  // Lines and dots that suit a projector are too heavy for a page.
  thinned(trace) {
    const scaled = (part, key) =>
      typeof trace[part]?.[key] === "number" && { [part]: { ...trace[part], [key]: trace[part][key] * this.ink } }
    return { ...trace, ...scaled("line", "width"), ...scaled("marker", "size") }
  }

  async png({ blob, height }) {
    const pixels = (mm, dpi) => Math.ceil((mm / 25.4) * dpi)
    const dpi = pixels(this.mm, 600) * pixels(height, 600) <= Journal.MOST_PIXELS ? 600 : 300
    const image = Object.assign(new Image(), { src: URL.createObjectURL(blob) })
    await image.decode()
    const canvas = document.createElement("canvas")
    Object.assign(canvas, { width: pixels(this.mm, dpi), height: pixels(height, dpi) })
    const context = Object.assign(canvas.getContext("2d"), { fillStyle: "white" })
    context.fillRect(0, 0, canvas.width, canvas.height)
    context.drawImage(image, 0, 0, canvas.width, canvas.height)
    URL.revokeObjectURL(image.src)
    const plain = await new Promise(resolve => canvas.toBlob(resolve))
    const HEADER = 33 // bytes: the signature and the first chunk
    return new Blob([plain.slice(0, HEADER), Journal.resolution(dpi), plain.slice(HEADER)], { type: "image/png" })
  }

  // The PNG chunk by which a program knows how large to print the picture.
  static resolution(dpi) {
    const chunk = new Uint8Array(21)
    const view = new DataView(chunk.buffer)
    view.setUint32(0, 9)
    chunk.set(new TextEncoder().encode("pHYs"), 4)
    for (const at of [8, 12]) view.setUint32(at, Math.ceil(dpi / 0.0254))
    chunk[16] = 1 // which means dots per metre
    let crc = -1
    for (const byte of chunk.subarray(4, 17)) {
      crc ^= byte
      for (let bit = 0; bit < 8; bit++) crc = (crc >>> 1) ^ (crc & 1 ? 0xedb88320 : 0)
    }
    view.setInt32(17, ~crc)
    return chunk
  }
}
