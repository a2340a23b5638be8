// What is said about a summary, alike on the screen and in a saved file.

import { counted } from "./element.js";

const OPENING_WORDS = 6;
const VERDICTS = { true: "Follows", false: "Does not follow", undefined: "Cannot be judged" };

export const isCheck = ({ request }) => "claims" in request;
export const isAnswered = (entry) => "evidence" in entry;
export const verdictOn = ({ follows }) => VERDICTS[follows];

export function opening(text) {
  const words = text.trim().slice(0, 200).split(/\s+/);
  return words.slice(0, OPENING_WORDS).join(" ") + (words.length > OPENING_WORDS ? "…" : "");
}

// All that was asked, but for the question.
export function settingsOf({ words, bullets, keywords, avoid, highlight, strength }) {
  return [
    words && `about ${counted(words, "word")}`,
    bullets && counted(bullets, "bullet point"),
    keywords && `keywords: ${keywords}`,
    avoid && `avoiding: ${avoid}`,
    highlight && counted(highlight.length, "highlight"),
    strength !== undefined && `strength ${strength}`,
  ].filter(Boolean);
}

export function titleOf(entry) {
  if (isCheck(entry)) return `Check of “${opening(entry.request.claims)}”`;
  return entry.request.focus ?? "Summary";
}

export function placeOf({ number, file, page, slide, section, speaker }) {
  const parts = [file ?? `Sentence ${number}`, section && `under “${section}”`];
  parts.push(speaker && `by ${speaker}`, page && `page ${page}`, slide && `slide ${slide}`);
  return parts.filter(Boolean).join(", ");
}

// Each line is a list of items of evidence, and of the text between them, such as a page's number.
export function partsOf({ text, evidence }) {
  const isList = text.split("\n").every((line) => line.startsWith("- "));
  const waiting = [...evidence];
  const lines = text.split("\n").map((line) => {
    const parts = [];
    let rest = isList ? line.slice(2) : line;
    while (waiting.length && rest.includes(waiting[0].sentence)) {
      const [item, at] = [waiting[0], rest.indexOf(waiting[0].sentence)];
      parts.push(rest.slice(0, at), waiting.shift());
      rest = rest.slice(at + item.sentence.length);
    }
    return [...parts, rest].filter(Boolean);
  });
  if (!waiting.length) return { isList, lines };
  return { isList: false, lines: [evidence.flatMap((item) => [item, " "]).slice(0, -1)] };
}

// Text that is being edited counts as changed, since that is what the page then shows.
export function isOutOfDate(entry, { document, typed }) {
  return entry.revision !== document.revision || (typed !== null && typed !== document.text);
}

// Each is a label and a text.
export function remarksOn(entry, work) {
  const { text, evidence, notes } = entry;
  const warnings = evidence.flatMap(isCheck(entry) ? lackedBy : doubtsAbout);
  if (isOutOfDate(entry, work)) warnings.unshift("This is out of date: the text has been edited.");
  const told = [...notes];
  if (isCheck(entry)) {
    const passed = evidence.filter(({ follows }) => follows).length;
    told.unshift(`Sentences that follow: ${passed} of ${evidence.length}. The checker can be wrong.`);
  } else if (!text && !told.length) {
    told.push("The model wrote nothing. It may not read this language.");
  }
  return [...warnings.map((each) => ["Warning", each]), ...told.map((each) => ["Note", each])];
}

function lackedBy({ sentence, unsupported }) {
  const absent = unsupported.filter((each) => each !== sentence).map((each) => `“${each}”`);
  return absent.length ? [`Did not find ${absent.join(" or ")} in the document.`] : [];
}

function doubtsAbout(item) {
  const { sentence, sources, unsupported, follows } = item;
  const doubts = lackedBy(item);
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

export function spelledStage({ name, done, total }) {
  return total ? `${name}: ${done} of ${total}…` : `${name}…`;
}
