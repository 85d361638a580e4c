export function render({model}) {
  function write() {
    if (model.query === "?") return
    const query = new URLSearchParams(model.query)
    const theme = new URLSearchParams(location.search).get("theme")
    if (theme) query.set("theme", theme)
    history.replaceState(null, "", query.size ? `?${query}` : location.pathname)
  }
  model.on("query", write)
  write()

  const slot = `kdash ${location.pathname}`
  const earlier = sessionStorage.getItem(slot) ?? ""
  sessionStorage.setItem(slot, model.key)
  model.send_msg(earlier)
}
