// Text, set as text, and a button that copies it.

export function render({model, el}) {
  const text = document.createElement(model.code ? "pre" : "p")
  const button = document.createElement("button")
  el.append(text, button)

  button.onclick = async () => {
    // Selected too, for pages that may not use the clipboard.
    getSelection().selectAllChildren(text)
    try {
      await navigator.clipboard.writeText(model.text)
      button.textContent = "Copied"
    } catch {
      button.textContent = "Press Ctrl+C"
    }
  }
  function write() {
    text.textContent = model.text
    button.textContent = "Copy"
  }
  model.on("text", write)
  write()
}
