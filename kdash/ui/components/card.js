// Bokeh measures every figure of the page, hidden ones too, whenever anything in it changes. But
// a card is placed by CSS alone, so it can lay out its own figures and be skipped by all others.
function layOutAlone(view) {
  const define = (owner, name, get) => Object.defineProperty(owner, name, {get, configurable: true})
  const {parent} = view
  const managed = (child) => child.update_layout && child.is_managed
  define(view, "is_managed", () => false)
  define(parent, "layoutable_views", () => parent.child_views.filter(managed))
  view.invalidate_layout = () => {
    view.update_layout()
    view.compute_layout()
  }
}

export function render({model, el, view}) {
  function saver(kind) {
    const label = kind.toUpperCase()
    async function onclick() {
      const views = plotViews(view)
      const name = model.title.toLowerCase().replace(/[^a-z0-9]+/g, "-")
      if (views.length) download(await picture(views, kind), `${name}.${kind}`)
    }
    return tag("button", {title: `Save this figure as ${label}`, onclick}, label)
  }
  const title = tag("h3")
  const controls = tag("div", {className: "controls"})
  const saving = tag("div", {className: "saving"}, saver("png"), saver("svg"))
  const body = tag("div", {className: "body"}, ...model.get_child("objects"))
  const message = tag("p", {className: "message", role: "status"})
  const caption = tag("p", {className: "caption"})
  const frame = tag("div", {className: "frame"}, body, message)
  const card = tag("section", {}, tag("header", {}, title, controls, saving), frame, caption)
  el.append(card)
  let page

  function write() {
    title.textContent = card.ariaLabel = model.title
    title.title = model.hint
    caption.textContent = caption.title = page?.caption || model.caption
    caption.hidden = !caption.textContent && !model.caption_lines
    caption.style.setProperty("--lines", model.caption_lines)
    caption.classList.toggle("clamped", model.caption_lines > 0)
    message.textContent = model.message || page?.message || ""
    card.classList.toggle("covered", message.textContent !== "")
    card.ariaBusy = model.busy
    saving.hidden = !model.savable
  }
  const update = () => place(controls, JSON.parse(model.content))
  const place = placing(model, el, update)
  const restore = turning(model, (turned) => {
    page = turned
    if (page) view.model.document.apply_json_patch(page)
    write()
  })
  layOutAlone(view)
  model.on(["title", "hint", "caption", "message", "busy", "savable"], write)
  model.on("content", update)
  model.on("msg:custom", (sent) => sent.restore && queueMicrotask(restore))
  write()
  update()
}
