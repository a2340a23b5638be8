// A summary with its sources, warnings and notes.

import { element, languageOf } from "./element.js";
import { placeOf, remarksOn, sourcesOf } from "./wording.js";

const HOVER_MS = 250; // a pointer that only passes over does not move the document

export function prose(text, className = "") {
  const properties = { className: `prose ${className}`, dir: "auto", lang: languageOf(text) };
  return element("p", properties, text);
}

// `onPoint` gets the numbers of the sources to show. Without it, there are no links to them.
export function summaryNodes(summary, onPoint) {
  const order = sourcesOf(summary).map(({ number }) => number);
  const text = prose(summary.text);
  const sentences = summary.evidence.flatMap((item) => [sentence(item, order, onPoint), " "]);
  if (sentences.length) text.replaceChildren(...sentences); // "The document does not say." has none
  const remarks = remarksOn(summary).map(([label, said]) =>
    element("li", { className: label.toLowerCase() }, element("strong", {}, `${label}: `), said),
  );
  return remarks.length ? [text, element("ul", { className: "remarks" }, ...remarks)] : [text];
}

export function sentence({ sentence, sources, unsupported }, order, onPoint) {
  const span = element("span", { className: "sentence" }, ...withMarks(sentence, unsupported));
  if (!onPoint) return span;
  const numbers = sources.map(({ number }) => number);
  let hovering;
  const point = (first) => {
    clearTimeout(hovering);
    if (!span.isConnected) return;
    document.querySelector(".shown")?.classList.remove("shown");
    span.classList.add("shown");
    onPoint(first ? [first, ...numbers] : numbers);
  };
  span.onclick = () => point();
  span.onmouseenter = () => (hovering = setTimeout(point, HOVER_MS));
  span.onmouseleave = () => clearTimeout(hovering);
  const links = sources.map((source) => {
    const label = order.indexOf(source.number) + 1;
    const link = element("a", { href: "#sentences", className: "source", title: placeOf(source) });
    link.dataset.label = label; // drawn by the style sheet, so that it is never copied
    link.setAttribute("aria-label", `Source ${label}. ${placeOf(source)}: ${source.text}`);
    link.onclick = link.onfocus = (event) => {
      event.preventDefault();
      point(source.number);
    };
    return link;
  });
  return element("span", {}, span, element("span", { className: "sources" }, ...links));
}

function withMarks(sentence, unsupported) {
  if (!unsupported.length) return [sentence];
  if (unsupported.includes(sentence)) return [element("mark", { className: "whole" }, sentence)];
  const patterns = [...unsupported].sort((a, b) => b.length - a.length).map(standingAlone);
  return sentence
    .split(new RegExp(`(${patterns.join("|")})`, "u"))
    .map((part, index) => (index % 2 ? element("mark", {}, part) : part));
}

// "5" is not marked in "1,500", nor "Ann" in "Annual", but "৪০" is in "৪০টি".
function standingAlone(text) {
  const before = /^\p{N}/u.test(text) ? "(?<!\\p{N}[.,]?)" : "(?<![\\p{L}\\p{M}])";
  const after = /\p{N}$/u.test(text) ? "(?![.,]?\\p{N})" : "(?![\\p{L}\\p{M}])";
  return before + text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&") + after;
}

// A summary keeps its own copy of its sources, which an edit of the document may change.
export function quoted({ summary, evidence, notes }, source) {
  const { sentences, pages, slides, sections, speakers } = source;
  const quote = (number) => {
    const lists = [sentences, pages, slides, sections, speakers];
    const [text, page, slide, section, speaker] = lists.map((list) => list?.[number - 1]);
    return { number, text, page, slide, section, speaker };
  };
  return {
    text: summary,
    evidence: evidence.map((item) => ({ ...item, sources: item.sources.map(quote) })),
    notes: [...source.notes, ...notes],
  };
}
