// Someone else's summary of the open document, with a verdict on each of its sentences.

import { check } from "./api.js";
import { $, element, say } from "./element.js";
import { showingProgress } from "./loading.js";
import { clearProblem, showProblem } from "./problems.js";
import { quoted, sentence } from "./summary.js";
import { placeOf, sourcesOf } from "./wording.js";

const VERDICTS = { true: "Follows", false: "Does not follow", undefined: "Cannot be judged" };

export class CheckForm {
  #work;
  #onPoint;
  #controller = null;

  constructor({ onPoint, onTyped }) {
    this.#onPoint = onPoint;
    $("claims").oninput = () => {
      this.#work.claims = $("claims").value;
      this.#clear();
      onTyped();
    };
    $("check").onsubmit = (event) => {
      event.preventDefault();
      this.#check();
    };
  }

  open(work) {
    this.#work = work;
    this.#clear();
    $("claims").value = work.claims ?? "";
    $("checking").hidden = !work.document;
  }

  // Verdicts on another text, or by another document, would mislead.
  #clear(state = "") {
    this.#controller?.abort();
    $("verdicts").replaceChildren();
    say($("check-state"), state);
  }

  async #check() {
    const [source, claims] = [this.#work.document, $("claims").value];
    if (!claims.trim()) return this.#clear("Paste a summary first.");
    this.#clear("Checking…");
    clearProblem();
    const { signal } = (this.#controller = new AbortController());
    try {
      const answer = await showingProgress(check(source.text, claims, signal));
      signal.throwIfAborted();
      const found = quoted({ ...answer, notes: [] }, source);
      const order = sourcesOf(found).map(({ number }) => number);
      const passed = found.evidence.filter(({ follows }) => follows).length;
      const tally = `Sentences that follow: ${passed} of ${found.evidence.length}.`;
      say($("check-state"), `${tally} The checker can be wrong.`);
      $("verdicts").replaceChildren(...found.evidence.map((each) => this.#item(each, order)));
    } catch (error) {
      if (signal.aborted) return;
      this.#clear("Nothing was checked.");
      showProblem(error, ["Try again", () => this.#check()]);
    }
  }

  #item(item, order) {
    const className = item.follows === false ? "failed" : "";
    const lacking = item.unsupported.filter((each) => each !== item.sentence);
    const remarks = item.sources.map((source) => `${placeOf(source)}: “${source.text}”`);
    if (lacking.length) remarks.unshift(`Did not find “${lacking.join("” or “")}” in the document.`);
    return element(
      "li",
      {},
      element("strong", { className }, VERDICTS[item.follows]),
      element("p", { className: "prose", dir: "auto" }, sentence(item, order, this.#onPoint)),
      ...remarks.map((text) => element("p", { className: "hint", dir: "auto" }, text)),
    );
  }
}
