// Text from users, documents and the model is only ever set as text, never as markup.

export const $ = (id) => document.getElementById(id);

export function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

// A screen reader would say the same words again each time that they are set.
export function say(node, text) {
  if (node.textContent !== text) node.textContent = text;
}

export function button(label, onclick, properties = {}) {
  return element("button", { type: "button", className: "quiet", onclick, ...properties }, label);
}

export function counted(count, noun) {
  return `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
}

export function countWords(text) {
  return counted(text.match(/\S+/g)?.length ?? 0, "word");
}

// For fonts and screen readers. Of other languages the page knows nothing.
export function languageOf(text) {
  const start = text.slice(0, 2000);
  return (start.match(/\p{Script=Bengali}/gu) ?? []).length > start.length / 3 ? "bn" : "";
}
