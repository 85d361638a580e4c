// Calls `show(page)` for the k in focus: at once for a gesture anywhere in the window, which sends
// the event "kdash-k", and otherwise as Python says. Gives a function that shows the page again.

function turning(model, show) {
  let pages = JSON.parse(model.pages)
  let [k, held, shown] = [model.k, false, null]

  function turn() {
    const page = pages[k] ?? pages[model.k]
    if (page !== shown) show((shown = page))
  }
  function hear({detail}) {
    if (detail.dial !== model.dial) return
    // While a slider is held, Python is still answering its earlier values.
    ;({k, held} = detail)
    turn()
  }
  function follow() {
    if (!held) k = model.k
    queueMicrotask(turn) // after the rest of the patch, which may bring the figure's new data
  }
  addEventListener("kdash-k", hear)
  model.on("remove", () => removeEventListener("kdash-k", hear))
  model.on("k", follow)
  model.on("pages", () => {
    pages = JSON.parse(model.pages)
    follow()
  })
  queueMicrotask(turn)
  return () => show(shown)
}
