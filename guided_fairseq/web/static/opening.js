// Makes work of a pasted text, a file or several documents. Each gives the work to show.

import { readFile, splitText } from "./api.js";
import { carryHighlights, carryPages, isAnEdit } from "./edits.js";
import { counted } from "./element.js";
import { freeName, newWork } from "./store.js";
import { opening } from "./wording.js";

const NO_DOCUMENT = { sentences: [], pages: [], notes: [], revision: 0 };

export class NotUnicodeError extends Error {}

// Also gives the highlighted sentences that are gone. Another text leaves the old one as it was.
export async function fromEditor(work, isPastedOver, limits, signal) {
  const text = work.typed;
  if (!text.trim()) throw new Error("There is no text yet. Paste some, or open a file.");
  if (text.length > limits.max_characters && [...text].length > limits.max_characters) {
    throw new Error(`A document can have ${counted(limits.max_characters, "character")}. Split it.`);
  }
  const { document: asRead, ...split } = await splitText(text, signal);
  const isAnother =
    work.document && (isPastedOver || !isAnEdit(work.document.sentences, split.sentences));
  if (work.typed === text) work.typed = null;
  const next = isAnother ? { ...newWork(), typed: null } : work;
  const old = next.document ?? NO_DOCUMENT;
  const { kept, lost } = carryHighlights(next.highlight, old.sentences, split.sentences);
  const [pages, slides] = [old.pages, old.slides ?? []].map((numbers) =>
    carryPages(old.sentences, numbers, split.sentences),
  );
  const [notes, revision] = [old.notes, old.revision + 1];
  next.name ||= freeName(opening(split.sentences[0]), next.id);
  next.document = { ...split, text: asRead, pages, slides, notes, revision };
  next.highlight = kept;
  return { next, lost };
}

export async function fromFile(file, encoding, limits) {
  if (file.size > limits.max_file_bytes) {
    const limit = limits.max_file_bytes / 2 ** 20;
    throw new Error(`${file.name} is over the limit of ${limit} MiB. Split it.`);
  }
  const { document: text, ...rest } = await readFile(file, encoding).catch((error) => {
    if (!error.message.includes("not UTF-8 text")) throw error;
    throw new NotUnicodeError(`${file.name} is not saved as UTF-8. Save it so, and open it again.`);
  });
  return withDocument(file.name, { text, ...rest });
}

// It holds copies, so it does not change when one of them is edited or removed.
export async function fromSeveral(works, signal) {
  const byName = new Map();
  for (const { name, document } of works) {
    byName.set(byName.has(name) ? `${name} (${byName.size + 1})` : name, document);
  }
  const parts = Object.fromEntries([...byName].map(([name, { text }]) => [name, text]));
  const { document: text, ...split } = await splitText(parts, signal);
  const documents = Object.keys(parts).map((name) => byName.get(name));
  const [pages, slides] = ["pages", "slides"].map((kind) => {
    const numbers = documents.flatMap((each) => each.sentences.map((_, at) => each[kind]?.[at]));
    return numbers.length === split.sentences.length ? numbers : [];
  });
  const notes = documents.flatMap((each) => each.notes);
  return withDocument([...byName.keys()].join(" + "), { ...split, text, parts, pages, slides, notes });
}

function withDocument(name, document) {
  return { ...newWork(), name: freeName(name), typed: null, document: { ...document, revision: 1 } };
}
