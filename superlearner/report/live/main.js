// Checks the file against Python's stored answers, and shows its tools only if they agree.

function checkedEmulator() {
  if (!Map.groupBy) throw new Error("This browser is too old for it.") // the newest thing that the charts use
  const emulator = new Emulator(JSON.parse(document.querySelector("#contents").textContent))
  const faults = emulator.faults()
  if (faults.length) throw new Error(`Its answers for ${listed(faults)} differ from the original emulator's.`)
  return emulator
}

function openFile() {
  const [status, main] = [document.querySelector("#status"), document.querySelector("main")]
  try {
    const emulator = checkedEmulator()
    main.hidden = false
    const whatIf = new WhatIf(document.querySelector("#what-if"), emulator)
    const views = [
      whatIf,
      new Effects(document.querySelector("#effects"), emulator),
      new Pasting(document.querySelector("#pasting"), whatIf),
    ]
    // The charts take their colours from the page as they are drawn.
    matchMedia("(prefers-color-scheme: dark)").onchange = () => views.slice(0, 2).forEach(view => view.refresh())
    window.emulator = publicFace(emulator)
    status.hidden = true
  } catch (error) {
    const advice = "Try an up-to-date browser, or ask whoever sent it for another copy."
    const message = `This file failed its own check, so it predicts nothing. ${error.message} ${advice}`
    const refuse = () => {
      throw new Error(message)
    }
    window.emulator = { predict: refuse, interval: refuse, warnings: refuse }
    Object.assign(status, { textContent: message, className: "failed" })
    main.hidden = true
  }
}

openFile()
