export function render({model, el}) {
  const table = tag("table")
  el.append(tag("div", {className: `scroller ${model.look}`}, table))

  function update() {
    const rows = JSON.parse(model.content)
    while (table.rows.length > rows.length) table.deleteRow(-1)
    for (const [r, row] of rows.entries()) {
      const line = table.rows[r] ?? table.insertRow()
      while (line.cells.length > row.length) line.deleteCell(-1)
      for (const [c, field] of row.entries()) {
        const box = line.cells[c] ?? line.appendChild(tag(r ? "td" : "th"))
        box.colSpan = c === row.length - 1 ? rows[0].length - c : 1
        // A heading is aligned like its column.
        box.className = (r ? field : rows[1]?.[c])?.look?.includes("number") ? "right" : ""
        place(box, [field])
      }
    }
  }
  const place = placing(model, el, update)
  model.on("content", update)
  update()
}
