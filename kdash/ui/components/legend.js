// The clusters on screen. Each is a button that selects its rows. All text is set as text.

export function render({model, el}) {
  function button(text, action) {
    const made = document.createElement("button")
    made.append(text)
    made.onclick = () => model.send_msg(action)
    return made
  }

  function entry({cluster, name, size, colour}) {
    const made = button(name, cluster)
    const swatch = document.createElement("i")
    const count = document.createElement("span")
    swatch.style.background = colour
    count.textContent = size
    made.title = "Select these rows"
    made.prepend(swatch)
    made.append(" ", count)
    return made
  }

  const clusters = document.createElement("div")
  const clear = button("", "clear")
  clear.className = "clear"
  el.append(clusters, clear)
  el.setAttribute("role", "group")
  el.setAttribute("aria-label", "Legend")

  const list = () => clusters.replaceChildren(...model.entries.map(entry))
  function count() {
    clear.hidden = model.selected === ""
    clear.textContent = `${model.selected} selected ✕`
  }
  model.on("entries", list)
  model.on("selected", count)
  list()
  count()
}
