// Saves each file that Python sends.

export function render({model}) {
  model.on("msg:custom", ({name, content}) => {
    const text = atob(content)
    const bytes = new Uint8Array(text.length).map((_, i) => text.charCodeAt(i))
    const link = Object.assign(document.createElement("a"), {download: name})
    link.href = URL.createObjectURL(new Blob([bytes], {type: "application/octet-stream"}))
    link.click()
    setTimeout(() => URL.revokeObjectURL(link.href), 60000)
  })
}
