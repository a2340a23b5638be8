// The article as sentences that can be highlighted, and lit as evidence.

import { element } from "./element.js";

export class Article {
  #box;
  #onChange;
  #sentences = [];

  constructor(box, onChange) {
    this.#box = box;
    this.#onChange = onChange;
    box.addEventListener("click", ({ target }) => {
      // A drag that selects text is not a click on a sentence.
      if (target.matches("[role=checkbox]") && getSelection().isCollapsed) this.#toggle(target);
    });
    box.addEventListener("keydown", (event) => this.#onKey(event));
  }

  // Highlights stay on the sentences that an edit left as they were.
  show({ sentences, paragraph_starts }, canHighlight) {
    const kept = new Set(this.highlighted.map((number) => this.text(number)));
    const starts = new Set(paragraph_starts);
    const paragraphs = document.createDocumentFragment();
    this.#sentences = sentences.map((text, index) => {
      const id = `sentence-${index + 1}`;
      const sentence = element("span", { className: "sentence", id, textContent: text });
      if (canHighlight) {
        sentence.setAttribute("role", "checkbox");
        sentence.setAttribute("aria-checked", kept.delete(text));
        sentence.tabIndex = index === 0 ? 0 : -1;
      }
      if (starts.has(index + 1)) paragraphs.append(element("p", { dir: "auto" }));
      paragraphs.lastChild.append(sentence, " ");
      return sentence;
    });
    this.#box.replaceChildren(paragraphs);
  }

  // Sentence numbers count from 1, as the server's do.
  get highlighted() {
    return this.#sentences.flatMap((sentence, index) => (isChecked(sentence) ? [index + 1] : []));
  }

  text(number) {
    return this.#sentences[number - 1].textContent;
  }

  focus() {
    (this.#box.querySelector('[tabindex="0"]') ?? this.#box).focus({ preventScroll: true });
  }

  clearHighlights() {
    for (const sentence of this.#sentences.filter(isChecked)) {
      sentence.setAttribute("aria-checked", false);
    }
    this.#onChange();
  }

  light(numbers) {
    for (const sentence of this.#box.querySelectorAll(".lit")) sentence.classList.remove("lit");
    const lit = numbers.map((number) => this.#sentences[number - 1]);
    for (const sentence of lit) sentence.classList.add("lit");
    // Only the box scrolls: moving the page would take the summary from under the pointer.
    const { scrollTop, clientHeight } = this.#box;
    const isInSight = ({ offsetTop, offsetHeight }) =>
      offsetTop >= scrollTop && offsetTop + offsetHeight <= scrollTop + clientHeight;
    if (!lit.every(isInSight)) this.#box.scrollTop = lit[0].offsetTop - clientHeight / 4;
  }

  #toggle(sentence) {
    sentence.setAttribute("aria-checked", !isChecked(sentence));
    this.#moveTo(sentence);
    this.#onChange();
  }

  // The whole article is one tab stop.
  #moveTo(sentence) {
    this.#box.querySelector('[tabindex="0"]').tabIndex = -1;
    sentence.tabIndex = 0;
    sentence.focus();
  }

  #onKey(event) {
    if (!event.target.matches("[role=checkbox]") || event.altKey || event.metaKey) return;
    const at = this.#sentences.indexOf(event.target);
    const to = {
      ArrowDown: at + 1,
      ArrowRight: at + 1,
      ArrowUp: at - 1,
      ArrowLeft: at - 1,
      Home: 0,
      End: this.#sentences.length - 1,
    }[event.key];
    if (event.key === " " || event.key === "Enter") this.#toggle(event.target);
    else if (to !== undefined) this.#moveTo(this.#sentences[to] ?? event.target);
    else return;
    event.preventDefault();
  }
}

function isChecked(sentence) {
  return sentence.getAttribute("aria-checked") === "true";
}
