// Takes answers away, each with its warnings: to the clipboard, or to a file with its quotations.

import { exported } from "./api.js";
import { element } from "./element.js";
import * as wording from "./wording.js";

export async function copy(entry, work) {
  const lines = wording.isCheck(entry)
    ? entry.evidence.map((item) => `${wording.verdictOn(item)}: ${item.sentence}`)
    : [entry.text];
  const remarks = wording.remarksOn(entry, work).map((remark) => remark.join(": "));
  const text = [lines, remarks].map((each) => each.join("\n")).filter(Boolean).join("\n\n");
  if (navigator.clipboard) return navigator.clipboard.writeText(text);
  // A page that is not on localhost has no `clipboard`, as when a phone opens it. Safari copies
  // only where something is selected.
  const focused = document.activeElement;
  const field = element("textarea", { className: "unseen", value: text, readOnly: true });
  document.body.append(field);
  field.select();
  const isCopied = document.execCommand("copy");
  field.remove();
  focused.focus({ preventScroll: true });
  if (!isCopied) throw new Error("This browser would not copy. Select the text instead.");
}

export async function save(work, format) {
  const answered = work.summaries.filter(wording.isAnswered).reverse();
  const all = [["title", work.name], ...answered.flatMap((entry) => paragraphsOf(entry, work))];
  const paragraphs = all.filter(([, text]) => text).map(([kind, text]) => ({ kind, text }));
  const href = URL.createObjectURL(await exported(format, paragraphs));
  const stem = work.name.replace(/(\.\w{2,8})+$|[.…]$/, "").slice(0, 60);
  element("a", { href, download: `${stem} - answers.${format}` }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

// Each is a kind and a text.
function paragraphsOf(entry, work) {
  const sources = wording.sourcesOf(entry);
  const label = ({ number }) => `(${sources.findIndex((each) => each.number === number) + 1})`;
  const cited = (part) =>
    part.sentence ? [part.sentence, ...part.sources.map(label)].join(" ") : part;
  const remarks = wording.remarksOn(entry, work);
  return [
    ["heading", wording.titleOf(entry)],
    ["text", [...wording.settingsOf(entry.request), `Model: ${entry.model}`].join(" · ")],
    ...bodyOf(entry, cited),
    ...remarks.map((each) => [each[0] === "Warning" ? "warning" : "text", each.join(": ")]),
    ...sources.map((each) => ["quote", `${label(each)} ${wording.placeOf(each)}: ${each.text}`]),
  ];
}

function bodyOf(entry, cited) {
  if (wording.isCheck(entry)) {
    return entry.evidence.map((item) => ["item", `${wording.verdictOn(item)}: ${cited(item)}`]);
  }
  const { isList, lines } = wording.partsOf(entry);
  return lines.map((parts) => [isList ? "item" : "text", parts.map(cited).join("")]);
}
