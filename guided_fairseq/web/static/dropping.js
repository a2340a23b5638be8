// A file may be dropped anywhere on the page.

export function onFileDropped(open) {
  const mark = (isOn) => document.body.classList.toggle("dropping", isOn);
  document.ondragover = (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    mark(true);
  };
  document.ondragleave = () => mark(false);
  document.ondrop = (event) => {
    mark(false);
    if (!event.dataTransfer.files.length) return;
    event.preventDefault();
    open(event.dataTransfer.files);
  };
}
