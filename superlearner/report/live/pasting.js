// The box into which rows are pasted, and the table that comes back.

const [PREVIEW_ROWS, PREVIEW_COLUMNS] = [100, 60]
const MOST_CELLS = 5_000_000

class Pasting {
  constructor(root, whatIf) {
    Object.assign(this, { root, whatIf, emulator: whatIf.emulator, box: root.querySelector("textarea") })
    this.refresh = oncePerFrame(root, () => this.advance())
    this.box.placeholder = this.emulator.inputs.map(input => input.name).join("\t")
    this.box.oninput = whatIf.onOptions = () => this.restart()
    this.part(".example").onclick = () => this.addSetting()
    this.part(".copy").onclick = () => this.copy()
    this.part(".save").onclick = () => this.save()
    this.restart()
  }

  part(selector) {
    return this.root.querySelector(selector)
  }

  addSetting() {
    const { inputs } = this.emulator
    const rows = [
      inputs.map(input => input.name),
      inputs.map((input, j) => input.levels[this.whatIf.setting[j]] ?? this.whatIf.setting[j]),
    ]
    this.box.value = joinCells(rows, "\t", ".", "(?!)")
    this.restart()
  }

  restart() {
    Object.assign(this, { table: [], coming: null })
    this.part(".copy").disabled = this.part(".save").disabled = true
    this.part(".example").disabled = Boolean(this.box.value.trim())
    for (const selector of [".mistake", ".summary", "table"]) this.part(selector).replaceChildren()
    this.refresh()
  }

  // A long table is predicted a part at a time, so that the page stays alive.
  advance() {
    if (!loose(this.box.value).replace(/[\s,;|"]/g, "")) return
    try {
      if (!this.coming) {
        this.pasted = readPasted(this.box.value, this.emulator)
        this.coming = predictedRows(this.pasted, this.emulator, this.whatIf.options)
      }
      const [count, until] = [this.pasted.rows.length, performance.now() + RESTING_WORK]
      while (this.table.length <= count && (!this.table.length || performance.now() < until))
        this.table.push(this.coming.next().value)
      const most = Math.floor(MOST_CELLS / this.table[0].length)
      if (count > most)
        throw new InputError(
          `Each row has so many predictions that the limit is ${counted(most, "row")}. Paste them in parts.`,
        )
      if (this.table.length > count) return this.show()
      this.part(".summary").textContent =
        `Working: ${fixed(this.table.length - 1, 0)} of ${counted(count, "row")} so far.`
      this.refresh()
    } catch (error) {
      if (!(error instanceof InputError)) throw error
      this.part(".mistake").textContent = error.message
    }
  }

  show() {
    const [names, ...rows] = this.table
    const doubtful = rows.filter(row => row.at(-1)).length
    const width = this.pasted.names.length + PREVIEW_COLUMNS
    const isCut = rows.length > PREVIEW_ROWS || names.length > width
    const said = [
      `${counted(rows.length, "setting")}, ${fixed(doubtful, 0)} of them with a warning.`,
      this.whatIf.intervalsNote,
    ]
    if (isCut) said.push("Only a part is shown here. Copy or download it for the whole.")
    this.part(".summary").textContent = said.join(" ")
    // Any warnings come first, where they cannot be scrolled out of sight.
    const preview = this.table.slice(0, PREVIEW_ROWS + 1).map(row => {
      const cells = [...(doubtful ? row.slice(-1) : []), ...row.slice(0, Math.min(width, row.length - 1))]
      return cells.map(cell => (typeof cell === "number" ? numberText(cell) : cell))
    })
    fillTable(this.part("table"), preview, (_, column) => doubtful && !column)
    this.part(".copy").disabled = this.part(".save").disabled = false
  }

  // With the decimal mark that came in, which is the one that the user's spreadsheet reads.
  written(separator) {
    return joinCells(this.table, separator, this.pasted.mark, this.emulator.spelling.formulaStart)
  }

  async copy() {
    try {
      await navigator.clipboard.writeText(this.written("\t"))
      this.part(".summary").textContent =
        `Copied ${counted(this.table.length - 1, "row")}. Paste them into your spreadsheet.`
    } catch {
      this.part(".mistake").textContent = "This browser does not let the page copy. Download the predictions instead."
    }
  }

  save() {
    const text = `\ufeff${this.written(this.pasted.mark === "," ? ";" : ",")}` // Excel needs the mark
    const href = URL.createObjectURL(new Blob([text], { type: "text/csv" }))
    Object.assign(document.createElement("a"), { href, download: "predictions.csv" }).click()
    setTimeout(() => URL.revokeObjectURL(href), 60_000)
  }
}
