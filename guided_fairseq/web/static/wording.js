// What is said about a summary, alike on the screen and in a saved file.

import { counted, countWords } from "./element.js";

const OPENING_WORDS = 6;

export function opening(text) {
  const words = text.trim().slice(0, 200).split(/\s+/);
  return words.slice(0, OPENING_WORDS).join(" ") + (words.length > OPENING_WORDS ? "…" : "");
}

// All that was asked, but for the question.
export function settingsOf({ words, keywords, avoid, highlight, strength }) {
  return [
    words && `about ${counted(words, "word")}`,
    keywords && `keywords: ${keywords}`,
    avoid && `avoiding: ${avoid}`,
    highlight && counted(highlight.length, "highlight"),
    strength !== undefined && `strength ${strength}`,
  ].filter(Boolean);
}

export function askedFor(request) {
  const parts = [request.focus, ...settingsOf(request)].filter(Boolean);
  return parts.join(" · ") || "No guidance";
}

export function placeOf({ number, page, slide, section, speaker }) {
  const parts = [section && `under “${section}”`, speaker && `by ${speaker}`];
  parts.push(page && `page ${page}`, slide && `slide ${slide}`);
  return [`Sentence ${number}`, ...parts.filter(Boolean)].join(", ");
}

// Each is a label and a text.
export function remarksOn({ text, evidence, notes }) {
  const warnings = evidence.flatMap((item) => doubtsAbout(item).map((each) => ["Warning", each]));
  const told = notes.map(inThePagesTerms);
  if (!text && !told.length) told.push("The model wrote nothing. It may not read this language.");
  return [...warnings, ...told.map((note) => ["Note", note])];
}

// A note names options as a Python caller writes them.
function inThePagesTerms(note) {
  return note
    .replace(/`model(?:="([^"`]+)")?`/g, (_, name) => `gsum serve --model ${name ?? "NAME"}`)
    .replace("`raw=True`", "gsum summarize --raw")
    .replaceAll("`words`", "the length in words");
}

// The remarks are counted at the top, since on a small screen they may be out of sight.
export function tally(summary) {
  const labels = remarksOn(summary).map(([label]) => label);
  const counts = ["Warning", "Note"].map((label) => {
    const count = labels.filter((each) => each === label).length;
    return count && counted(count, label.toLowerCase());
  });
  return [summary.text && countWords(summary.text), ...counts].filter(Boolean).join(" · ");
}

function doubtsAbout({ sentence, sources, unsupported, follows }) {
  const absent = unsupported.filter((each) => each !== sentence).map((each) => `“${each}”`);
  const doubts = absent.length ? [`The document does not have ${absent.join(" or ")}.`] : [];
  if (!sources.length) doubts.push(`Nothing in the document is close to “${opening(sentence)}”`);
  else if (follows === false || unsupported.includes(sentence)) {
    doubts.push(`“${opening(sentence)}” may not follow from the document.`);
  }
  return doubts;
}

// The summary's sources, each once, in the order in which they are numbered.
export function sourcesOf({ evidence }) {
  const all = evidence.flatMap(({ sources }) => sources);
  return [...new Map(all.map((source) => [source.number, source])).values()];
}
