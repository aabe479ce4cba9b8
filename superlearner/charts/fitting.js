// Makes a figure's words fit. Only the browser knows how wide they and the figure are.

const LETTER = 7 // pixels, roughly
const NAMES_SHARE = 0.38 // of a figure's width
const FEWEST_LETTERS = 3

// Names often differ only at their ends, so a long one keeps its end.
function cutTo(letters, count) {
  const end = count >= 10 ? Math.floor(count / 4) : 0
  return `${letters.slice(0, count - end).join("")}…${letters.slice(letters.length - end).join("")}`
}

// Without the spaces that push a tick aside.
function inked(node) {
  const words = node.textContent
  if (node.children.length || words === words.trim()) return node.getBoundingClientRect()
  const range = new Range()
  range.setStart(node.firstChild, words.length - words.trimStart().length)
  range.setEnd(node.firstChild, words.trimEnd().length)
  return range.getBoundingClientRect()
}

// Names beside a y axis would otherwise leave a narrow figure no room for its data.
function shortenNames(layout) {
  const most = Math.floor((NAMES_SHARE * layout.width) / LETTER)
  const shortened = name => {
    const letters = name.match(/&#?\w+;|./gu) ?? []
    return letters.length > most && !name.includes("<") ? cutTo(letters, most - 1) : name
  }
  if (layout.yaxis?.ticktext) layout.yaxis.ticktext = layout.yaxis.ticktext.map(shortened)
}

// Words that collide, or leave the figure, are cut short. Numbers cannot be, so they go. Gives a way to undo it all.
function fitWords(plot) {
  const frame = plot.getBoundingClientRect()
  const undo = []
  const texts = [...plot.querySelectorAll("svg text")]
    .filter(node => node.textContent.trim() && !node.closest(".hoverlayer, .legend"))
    .map(node => ({ node, box: inked(node) }))
    .filter(({ box }) => box.width)
  const isNumber = ({ node }) => /^[\s\d.,e+−%-]+$/.test(node.textContent)
  const length = ({ box }) => Math.max(box.width, box.height)
  const leaves = ({ box }) =>
    Math.max(frame.left - box.left, box.right - frame.right, frame.top - box.top, box.bottom - frame.bottom) > 1
  const collide = ({ box: one }, { box: other }) =>
    Math.min(one.right, other.right) - Math.max(one.left, other.left) > 0 &&
    Math.min(one.bottom, other.bottom) - Math.max(one.top, other.top) > 3

  function yieldRoom(text) {
    const line = longestLine(text.node)
    const before = line.data
    const letters = [...(line.whole ??= before.trim())]
    line.kept = Math.floor((line.kept ?? letters.length) * 0.92)
    text.hidden = isNumber(text) || line.kept < FEWEST_LETTERS
    // A tick that was pushed aside stays so, or it would fall back on its other neighbour.
    const [left, right] = [/^\u2007*/, /\u2007*$/].map(push => before.match(push)[0].slice(0, line.kept))
    line.data = text.hidden ? "" : left + cutTo(letters, line.kept) + right
    undo.unshift(() => Object.assign(line, { data: before, whole: null, kept: null }))
    text.box = inked(text.node)
  }

  for (const [position, text] of texts.entries()) {
    while (!text.hidden && leaves(text)) yieldRoom(text)
    for (const other of texts.slice(0, position))
      while (!text.hidden && !other.hidden && collide(text, other))
        yieldRoom(!isNumber(other) && (isNumber(text) || length(other) > length(text)) ? other : text)
  }
  return () => undo.forEach(step => step())
}

function longestLine(node) {
  const lines = node.nodeType === Node.TEXT_NODE ? [node] : [...node.childNodes].map(longestLine).filter(Boolean)
  return lines.sort((one, other) => other.length - one.length)[0]
}
