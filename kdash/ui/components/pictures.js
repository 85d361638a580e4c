// Saving a card's figures as PNG or SVG.

function plotViews(view) {
  if (view.canvas_view) return view.el.checkVisibility() ? [view] : []
  return (view.child_views ?? []).filter(Boolean).flatMap(plotViews)
}

const asSvg = (view) => view.export("svg", false).ctx.get_serialized_svg(true)

async function picture(views, kind) {
  const boxes = views.map((view) => view.el.getBoundingClientRect())
  const left = Math.min(...boxes.map((box) => box.left))
  const top = Math.min(...boxes.map((box) => box.top))
  const width = Math.max(...boxes.map((box) => box.right)) - left
  const height = Math.max(...boxes.map((box) => box.bottom)) - top
  const paper = getComputedStyle(views[0].el).getPropertyValue("--paper")
  const parts = [`<rect width="100%" height="100%" fill="${paper}"/>`]
  for (const [i, view] of views.entries()) {
    const place = `translate(${boxes[i].left - left} ${boxes[i].top - top})`
    parts.push(`<g transform="${place}">${asSvg(view)}</g>`)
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
