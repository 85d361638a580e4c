// A table of text, buttons and text fields. All text is set as text, never as HTML.

const TAGS = {button: "button", field: "input"}

export function render({model, el}) {
  const table = document.createElement("table")
  const scroller = document.createElement("div")
  scroller.append(table)
  el.append(scroller)
  let shape = ""

  function build(rows) {
    table.replaceChildren()
    for (const [r, row] of rows.entries()) {
      const line = table.insertRow()
      for (const [c, {kind}] of row.entries()) {
        const box = line.appendChild(document.createElement(r ? "td" : "th"))
        const inner = document.createElement(TAGS[kind] ?? "span")
        box.className = r || kind !== "text" ? kind : (rows[1]?.[c]?.kind ?? "")
        if (r && c === row.length - 1) box.colSpan = rows[0].length - c
        box.append(document.createElement("i"), inner)
        if (kind === "button") inner.onclick = () => model.send_msg([r, c])
        if (kind === "field") {
          Object.assign(inner, {maxLength: 60, placeholder: "Give it a name"})
          inner.onchange = () => model.send_msg([r, c, inner.value])
        }
      }
    }
  }

  function write(box, {text, kind, strong, colour, label}) {
    const [dot, inner] = box.children
    dot.hidden = !colour
    dot.style.background = colour
    box.classList.toggle("strong", strong)
    if (label) inner.setAttribute("aria-label", (inner.title = label))
    if (kind !== "field") inner.textContent = text
    else if (!inner.matches(":focus") || inner.value === inner.defaultValue) {
      inner.value = inner.defaultValue = text
    }
  }

  // Cells are reused while the shape holds, so that typing and keyboard focus survive an update.
  function update() {
    const rows = model.content
    const wanted = JSON.stringify(rows.map((row) => row.map((cell) => cell.kind)))
    if (wanted !== shape) build(rows)
    shape = wanted
    rows.forEach((row, r) => row.forEach((cell, c) => write(table.rows[r].cells[c], cell)))
  }
  model.on("content", update)
  update()
}
