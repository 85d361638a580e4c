// The slider shows the parts of the page that belong to its k, and patches each figure to match.
const slider = document.querySelector("nav input")
const back = document.querySelector("nav button")
const ks = JSON.parse(slider.dataset.ks)
const figures = []

function turn() {
  const k = ks[slider.value]
  document.querySelector("nav output").textContent = slider.ariaValueText = k
  back.hidden = slider.value === slider.defaultValue
  for (const part of document.querySelectorAll("[data-k]")) part.hidden = +part.dataset.k !== k
  for (const {drawing, pages, target_id} of figures) {
    document.getElementById(target_id).style.visibility = pages[k] ? "" : "hidden"
    if (pages[k]) drawing.apply_json_patch({events: pages[k]})
  }
}

slider.oninput = turn
back.onclick = () => {
  slider.value = slider.defaultValue
  turn()
}
Promise.all(
  JSON.parse(document.getElementById("figures").textContent).map(async (item) => {
    const [view] = await Bokeh.embed.embed_item(item)
    figures.push({...item, drawing: view.model.document})
  }),
).then(turn)
