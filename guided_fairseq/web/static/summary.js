// One summary's card. It remembers which request its text answers.

import { element } from "./element.js";

export class Summary {
  #prose;
  #state;
  #onPoint;
  answers = null;

  // `onPoint` gets the source numbers of the sentence that is pointed at, or null for none.
  constructor(card, onPoint) {
    this.#prose = card.querySelector(".prose");
    this.#state = card.querySelector(".state");
    this.#onPoint = onPoint;
  }

  set busy(isBusy) {
    this.#prose.setAttribute("aria-busy", isBusy);
    this.#state.textContent = isBusy ? "Writing…" : "";
  }

  showNote(text, request = null) {
    // A screen reader would say the same note again at every key press.
    if (this.answers === request && this.#prose.textContent === text) this.busy = false;
    else this.#fill([element("span", { className: "note", textContent: text })], request);
  }

  show({ evidence }, request) {
    const sentences = evidence.flatMap((item) => [this.#sentence(item), " "]);
    if (sentences.length) this.#fill(sentences, request);
    else this.showNote("The model wrote nothing. It may not read this language.", request);
  }

  #fill(nodes, request) {
    if (this.#prose.querySelector(".shown")) this.#onPoint(null);
    this.#prose.replaceChildren(...nodes);
    this.answers = request;
    this.busy = false;
  }

  #sentence({ sentence, sources, unsupported }) {
    const span = element("span", { className: "sentence", tabIndex: 0 });
    span.setAttribute("aria-describedby", sources.map((number) => `sentence-${number}`).join(" "));
    span.append(...withMarks(sentence, unsupported));
    const point = (isOn) => {
      if (!isOn && !span.classList.contains("shown")) return;
      document.querySelector(".shown")?.classList.remove("shown");
      span.classList.toggle("shown", isOn);
      this.#onPoint(isOn ? sources : null);
    };
    span.onmouseenter = span.onfocus = () => point(true);
    span.onmouseleave = span.onblur = () => point(false);
    span.onkeydown = ({ key }) => {
      if (key === "Escape") point(false);
    };
    return span;
  }
}

function withMarks(sentence, unsupported) {
  if (!unsupported.length) return [sentence];
  const patterns = [...unsupported].sort((a, b) => b.length - a.length).map(standingAlone);
  return sentence.split(new RegExp(`(${patterns.join("|")})`, "u")).map((part, index) => {
    if (index % 2 === 0) return part;
    const title = "Not found in the article";
    return element("mark", { className: "unsupported", title, textContent: part });
  });
}

// "5" is not marked in "1,500", nor "Ann" in "Annual", but "৪০" is in "৪০টি".
function standingAlone(text) {
  const before = /^\p{N}/u.test(text) ? "(?<!\\p{N}[.,]?)" : "(?<![\\p{L}\\p{M}])";
  const after = /\p{N}$/u.test(text) ? "(?![.,]?\\p{N})" : "(?![\\p{L}\\p{M}])";
  return before + text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&") + after;
}
