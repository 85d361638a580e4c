// A titled frame around figures. All text is set as text, never as HTML.

function element(tag, className, parent) {
  const made = document.createElement(tag)
  made.className = className
  parent.append(made)
  return made
}

function plotViews(view) {
  if (view.canvas_view) return [view]
  return (view.child_views ?? []).filter(Boolean).flatMap(plotViews)
}

// A canvas holds only pixels, so the plot is drawn once more, off screen, as vectors.
async function asSvg(view) {
  const {width, height} = view.bbox
  const {toolbar, js_event_callbacks, subscribed_events, ...drawing} = view.model.dirty_attributes
  const paper = {output_backend: "svg", sizing_mode: "fixed", toolbar_location: null, width, height}
  // Alone, the plot would forget that its frame was lined up with its neighbours'.
  const frame = view.frame.bbox
  const borders = {
    min_border_left: frame.left,
    min_border_top: frame.top,
    min_border_right: width - frame.right,
    min_border_bottom: height - frame.bottom,
  }
  const twin = new view.model.constructor({...drawing, ...paper, ...borders})
  const stage = element("div", "", document.body)
  stage.style.cssText = "position: fixed; left: -10000px; top: 0"
  const drawn = await Bokeh.require("core/build_views").build_view(twin, {parent: null})
  try {
    drawn.build(stage)
    await drawn.ready
    return drawn.export("svg").ctx.get_serialized_svg(true)
  } finally {
    drawn.remove()
    stage.remove()
  }
}

async function picture(views, kind) {
  const boxes = views.map((view) => view.el.getBoundingClientRect())
  const left = Math.min(...boxes.map((box) => box.left))
  const top = Math.min(...boxes.map((box) => box.top))
  const width = Math.max(...boxes.map((box) => box.right)) - left
  const height = Math.max(...boxes.map((box) => box.bottom)) - top
  const parts = []
  for (const [i, view] of views.entries()) {
    const place = `translate(${boxes[i].left - left} ${boxes[i].top - top})`
    parts.push(`<g transform="${place}">${await asSvg(view)}</g>`)
  }
  const size = `width="${width}" height="${height}"`
  const markup = `<svg xmlns="http://www.w3.org/2000/svg" ${size}>${parts.join("")}</svg>`
  const svg = new Blob([markup], {type: "image/svg+xml"})
  return kind === "svg" ? svg : rasterised(svg, 3 * width, 3 * height)
}

async function rasterised(svg, width, height) {
  const image = new Image()
  image.src = URL.createObjectURL(svg)
  await image.decode()
  URL.revokeObjectURL(image.src)
  const canvas = Object.assign(document.createElement("canvas"), {width, height})
  canvas.getContext("2d").drawImage(image, 0, 0, width, height)
  return new Promise((resolve) => canvas.toBlob(resolve))
}

function download(blob, name) {
  const link = Object.assign(document.createElement("a"), {download: name})
  link.href = URL.createObjectURL(blob)
  link.click()
  setTimeout(() => URL.revokeObjectURL(link.href), 10000)
}

export function render({model, el, view}) {
  const card = element("section", "", el)
  const header = element("header", "", card)
  const title = element("h3", "", header)
  const controls = element("div", "controls", header)
  const saving = element("div", "saving", header)
  const frame = element("div", "frame", card)
  const body = element("div", "body", frame)
  const message = element("p", "message", frame)
  const caption = element("p", "caption", card)
  message.setAttribute("role", "status")

  for (const kind of ["png", "svg"]) {
    const button = element("button", "", saving)
    button.textContent = kind.toUpperCase()
    button.title = `Save this figure as ${button.textContent}`
    button.onclick = async () => {
      const views = plotViews(view)
      const name = model.title.toLowerCase().replace(/[^a-z0-9]+/g, "-")
      if (views.length) download(await picture(views, kind), `${name}.${kind}`)
    }
  }

  function write() {
    title.textContent = model.title
    title.title = model.hint
    card.setAttribute("aria-label", model.title)
    caption.textContent = caption.title = model.caption
    caption.hidden = !model.caption && !model.caption_lines
    if (model.caption_lines) caption.style.cssText = `--lines: ${model.caption_lines}`
    caption.classList.toggle("clamped", model.caption_lines > 0)
    message.textContent = model.message
    card.classList.toggle("covered", model.message !== "")
    card.setAttribute("aria-busy", model.busy)
    saving.hidden = !model.savable
  }
  function place() {
    body.replaceChildren(...model.get_child("objects"))
    controls.replaceChildren(...model.get_child("controls"))
  }
  // When two cards change at once, Bokeh measures the page before the second's figures are ready.
  const measure = view.measure_layout.bind(view)
  view.measure_layout = () => {
    if (plotViews(view).some((plot) => !plot.layout)) view.update_layout()
    measure()
  }
  model.on(["title", "hint", "caption", "message", "busy", "savable"], write)
  write()
  place()
}
