// A summary's text, whose sentences lead to their sources.

import { element, languageOf } from "./element.js";
import { partsOf, placeOf } from "./wording.js";

export function prose(text, className = "") {
  const properties = { className: `prose ${className}`, dir: "auto", lang: languageOf(text) };
  return element("p", properties, text);
}

// `onPoint` gets the numbers of the sources to show. Without it, there are no links to them.
export function summaryNode(summary, order, onPoint) {
  const nodeOf = (part) => (part.sentence ? sentence(part, order, onPoint) : part);
  const { isList, lines } = partsOf(summary);
  const properties = { className: "prose", dir: "auto", lang: languageOf(summary.text) };
  const nodes = lines.map((parts) => element(isList ? "li" : "p", {}, ...parts.map(nodeOf)));
  return element(isList ? "ul" : "div", properties, ...nodes);
}

// Shows where `sources` stand, and that `node` is what points at them.
export function point(node, sources, onPoint) {
  document.querySelector(".shown")?.classList.remove("shown");
  node?.classList.add("shown");
  onPoint(sources.map(({ number }) => number));
}

export function sentence({ sentence, sources, unsupported }, order, onPoint) {
  const span = element("span", { className: "sentence" }, ...withMarks(sentence, unsupported));
  if (!onPoint) return span;
  span.onclick = () => point(span, sources, onPoint);
  const links = sources.map((source) => {
    const label = order.indexOf(source.number) + 1;
    const link = element("a", { href: "#sentences", className: "source", title: placeOf(source) });
    link.dataset.label = label; // drawn by the style sheet, so that it is never copied
    link.setAttribute("aria-label", `Source ${label}. ${placeOf(source)}: ${source.text}`);
    link.onclick = link.onfocus = (event) => {
      event.preventDefault();
      point(span, [source, ...sources], onPoint);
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
export function quoted({ summary, evidence, notes = [] }, source) {
  const { sentences, files, pages, slides, sections, speakers } = source;
  const quote = (number) => {
    const lists = [sentences, files, pages, slides, sections, speakers];
    const [text, file, page, slide, section, speaker] = lists.map((list) => list?.[number - 1]);
    return { number, text, file, page, slide, section, speaker };
  };
  return {
    text: summary,
    evidence: evidence.map((item) => ({ ...item, sources: item.sources.map(quote) })),
    notes: [...source.notes, ...notes],
  };
}
