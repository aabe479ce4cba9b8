// Runs in every page that tests/dashboard.py opens. Streamlit shows a rerun only once the server has begun it,
// so its websocket is watched to know of one from the moment that it is asked for.
({ RERUN, AUTOMATIC, STARTED, FINISHED, CUT_SHORT }) => {
  // A protocol buffer's fields by number: a whole number, or else bytes.
  function fields(bytes) {
    const found = {}
    let at = 0
    const whole = (byte = bytes[at++]) => (byte < 128 ? byte : byte - 128 + 128 * whole())
    while (at < bytes.length) {
      const [tag, value] = [whole(), whole()]
      found[tag >> 3] = tag & 7 ? bytes.subarray(at, (at += value)) : value
    }
    return found
  }

  let rerun = "asked"
  window.rerunsAsked = 0
  window.WebSocket = class extends WebSocket {
    constructor(...options) {
      super(...options)
      this.addEventListener("message", ({ data }) => {
        const message = fields(new Uint8Array(data))
        if (STARTED in message && rerun === "asked") rerun = "started"
        if (FINISHED in message && message[FINISHED] !== CUT_SHORT && rerun === "started") rerun = null
      })
    }

    send(bytes) {
      const request = fields(bytes)[RERUN]
      // A timer's request goes unanswered if its fragment has left the page.
      if (request && !fields(request)[AUTOMATIC]) {
        rerun = "asked"
        window.rerunsAsked++
      }
      super.send(bytes)
    }
  }

  const UNFINISHED = `[data-testid=stApp]:not([data-test-script-state=notRunning]), [data-testid=stSkeleton],
    .live:not([aria-busy=false])`
  const moving = each => each.playState === "running" && each.effect.getComputedTiming().endTime < Infinity
  const busy = () => rerun || document.querySelector(UNFINISHED) || document.getAnimations().some(moving)

  // Twice in a row, since each step hands over to the next through the browser's queue of tasks.
  window.settled = async () => {
    for (let calm = 0; calm < 2; calm = busy() ? 0 : calm + 1)
      await new Promise(resolve => requestAnimationFrame(() => requestIdleCallback(resolve, { timeout: 2000 })))
    return true
  }
}
