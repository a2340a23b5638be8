// Takes a summary away: to the clipboard, or to a text file with its evidence.

import { element } from "./element.js";
import { askedFor, placeOf, remarksOn, sourcesOf } from "./wording.js";

export async function copy({ text }) {
  if (navigator.clipboard) return navigator.clipboard.writeText(text);
  // A page that is not on localhost has no `clipboard`, as when a phone opens it.
  const write = (event) => {
    event.clipboardData.setData("text/plain", text);
    event.preventDefault();
  };
  document.addEventListener("copy", write);
  const isCopied = document.execCommand("copy");
  document.removeEventListener("copy", write);
  if (!isCopied) throw new Error("This browser would not copy. Select the summary instead.");
}

export function save(summary, name) {
  const sources = sourcesOf(summary);
  const label = ({ number }) => `[${sources.findIndex((each) => each.number === number) + 1}]`;
  const sentences = summary.evidence.map((item) => [item.sentence, ...item.sources.map(label)]);
  const parts = [
    [`Summary of ${name}`, `Asked: ${askedFor(summary.request)}`, `Model: ${summary.model}`],
    [sentences.flat().join(" ")],
    remarksOn(summary).map((remark) => remark.join(": ")),
    ["Evidence", ...sources.map((each) => `${label(each)} ${placeOf(each)}: ${each.text}`)],
  ];
  const text = parts.filter((lines) => lines.length).map((lines) => `${lines.join("\n")}\n`);
  const href = URL.createObjectURL(new Blob([text.join("\n")], { type: "text/plain;charset=utf-8" }));
  const stem = name.replace(/(\.\w{2,8})+$|[.…]$/, "");
  element("a", { href, download: `${stem} - summary.txt` }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
