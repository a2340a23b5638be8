// The document as sentences that can be highlighted, and lit as evidence.

import { element, languageOf } from "./element.js";

// The browser lays out only the blocks that are in sight, which keeps a long document quick.
const BLOCK_CHARACTERS = 6000;
const CHARACTERS_A_PIXEL = 2; // of height: a guess, until a block has been seen

export class DocumentView {
  #box;
  #onChange;
  #sentences = [];
  #tabStop = null; // the whole document has one

  // `onChange` gets the numbers of the highlighted sentences. They count from 1.
  constructor(box, onChange) {
    this.#box = box;
    this.#onChange = onChange;
    box.addEventListener("click", ({ target }) => {
      // A drag that selects text is not a click on a sentence.
      if (!target.matches("[role=checkbox]") || !getSelection().isCollapsed) return;
      this.#moveTo(target, { preventScroll: true, focusVisible: false });
      this.#toggle(target);
    });
    box.addEventListener("keydown", (event) => this.#onKey(event));
  }

  show({ text, sentences, paragraph_starts, pages, files = [] }) {
    const starts = new Set(paragraph_starts);
    const blocks = document.createDocumentFragment();
    const hasPages = pages.some((page) => page > 1);
    const partOf = (at) =>
      [files[at], hasPages && pages[at] && `Page ${pages[at]}`].filter(Boolean).join(" · ");
    const isNewPart = (at) => partOf(at) && partOf(at) !== partOf(at - 1);
    let size = 0;
    this.#sentences = sentences.map((textContent, index) => {
      const isOpening = starts.has(index + 1) || isNewPart(index);
      if (!index || size > BLOCK_CHARACTERS * (isOpening ? 1 : 2)) {
        blocks.append(element("div", { className: "block" }));
        size = 0;
      }
      const block = blocks.lastChild;
      if (isNewPart(index)) block.append(element("div", { className: "page" }, partOf(index)));
      if (isOpening || !size) block.append(element("p", { dir: "auto" }));
      const sentence = element("span", { className: "sentence", textContent });
      block.lastChild.append(sentence, " ");
      size += textContent.length + 1;
      return sentence;
    });
    for (const block of blocks.children) {
      block.style.containIntrinsicHeight = `auto ${block.textContent.length / CHARACTERS_A_PIXEL}px`;
    }
    this.#box.replaceChildren(blocks);
    Object.assign(this.#box, { lang: languageOf(text), scrollTop: 0, tabIndex: 0 });
    this.#tabStop = null;
  }

  clear() {
    this.#box.replaceChildren();
    [this.#sentences, this.#tabStop] = [[], null];
  }

  // Until this is called, as for a model that takes no guidance, the sentences are plain text.
  highlight(numbers) {
    const chosen = new Set(numbers);
    this.#sentences.forEach((sentence, index) => {
      sentence.setAttribute("role", "checkbox");
      sentence.setAttribute("aria-checked", chosen.has(index + 1));
    });
    if (this.#tabStop) return;
    this.#box.removeAttribute("tabindex");
    this.#tabStop = this.#sentences[0];
    this.#tabStop.tabIndex = 0;
  }

  // The first is brought into view.
  light(numbers) {
    for (const sentence of this.#box.querySelectorAll(".lit")) sentence.classList.remove("lit");
    const lit = numbers.map((number) => this.#sentences[number - 1]).filter(Boolean);
    for (const sentence of lit) sentence.classList.add("lit");
    if (lit.length) this.#reveal(lit[0]);
  }

  // Only the box scrolls. The blocks that come into sight take their true heights a frame later.
  #reveal(sentence, frames = 3) {
    if (!sentence.classList.contains("lit")) return;
    const [own, box] = [sentence, this.#box].map((each) => each.getBoundingClientRect());
    // The sources that follow it are wanted too, as far as they fit.
    const lit = [...this.#box.querySelectorAll(".lit")];
    const bottoms = lit.map((each) => each.getBoundingClientRect().bottom);
    const bottom = Math.max(own.bottom, ...bottoms.filter((each) => each < own.top + box.height / 2));
    if (own.top < box.top || bottom > box.bottom) {
      this.#box.scrollTop += own.top - box.top - Math.max(4, (box.height - own.height) / 3);
    }
    if (frames) requestAnimationFrame(() => this.#reveal(sentence, frames - 1));
  }

  #toggle(sentence) {
    sentence.setAttribute("aria-checked", !isChecked(sentence));
    this.#onChange(this.#sentences.flatMap((each, index) => (isChecked(each) ? [index + 1] : [])));
  }

  #moveTo(sentence, options) {
    this.#tabStop.tabIndex = -1;
    this.#tabStop = sentence;
    sentence.tabIndex = 0;
    sentence.focus(options);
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
