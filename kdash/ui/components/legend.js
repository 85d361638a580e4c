export function render({model, el}) {
  const [clusters, after] = [tag("div", {className: "clusters"}), tag("div")]
  el.append(tag("div", {role: "group", ariaLabel: "Legend"}, clusters, after))
  const update = () => place(after, JSON.parse(model.content))
  const place = placing(model, el, update)
  turning(model, (page) => place(clusters, page ?? []))
  model.on("content", update)
  update()
}
