export function render({model, el}) {
  const form = el.appendChild(tag("div", {className: `fields ${model.look}`}))
  if (model.look === "tabs") form.role = "tablist"
  const update = () => place(form, JSON.parse(model.content))
  const place = placing(model, el, update)
  model.on("content", update)
  update()
}
