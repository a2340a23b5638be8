// The summary that answers the present guidance, and the earlier ones.

import { summarize } from "./api.js";
import { $, element, say } from "./element.js";
import { showingProgress } from "./loading.js";
import { clearProblem, showProblem } from "./problems.js";
import { copy, save } from "./saving.js";
import { prose, quoted, summaryNodes } from "./summary.js";
import { askedFor, tally } from "./wording.js";

const MOST_SUMMARIES = 50; // of one document

export class Results {
  #work;
  #hooks;
  #shown = null; // the finished summary in the card
  #writing = null;

  // The hooks are `onPoint(sources)`, `onAdded()`, `onRetry()` and `onReuse(summary)`.
  constructor(hooks) {
    this.#hooks = hooks;
    $("stop").onclick = () => this.interrupt("Stopped");
    $("save").onclick = () => save(this.#shown, this.#work.name);
    $("copy").onclick = () => copy(this.#shown).then(() => this.#tell("Copied"), showProblem);
    document.addEventListener("keydown", ({ key }) => key === "Escape" && this.#unpoint());
  }

  open(work) {
    this.interrupt("");
    this.#work = work;
    const text = work.document ? "" : "Open a document, and its summary will appear here.";
    this.#fill(null, [element("p", { className: "hint" }, text)]);
  }

  // Stops the writing, and marks the card's text as no answer to what is asked now.
  interrupt(reason) {
    this.#writing?.controller.abort();
    this.#writing = null;
    $("summary").classList.add("stale");
    this.#tell(reason);
  }

  // Shows the summary that `request` has already had. Says whether there is one, or one under way.
  recall(request, model) {
    const key = this.#key(request, model);
    if (this.#writing?.key === key) return true;
    const summary = this.#work.summaries.find((each) => each.key === key);
    if (!summary) return false;
    this.interrupt(tally(summary));
    if (summary !== this.#shown) this.#fill(summary, summaryNodes(summary, this.#hooks.onPoint));
    $("summary").classList.remove("stale");
    return true;
  }

  async write(request, model) {
    if (this.recall(request, model)) return;
    this.interrupt("");
    clearProblem();
    const [work, source] = [this.#work, this.#work.document];
    const { key, controller } = (this.#writing = {
      key: this.#key(request, model),
      controller: new AbortController(),
    });
    this.#tell("Reading…");
    const onText = (text, isDraft) => {
      this.#fill(null, [prose(text, isDraft ? "draft" : "")]);
      $("summary").classList.remove("stale");
      this.#tell(isDraft ? "Draft, not yet checked…" : "Writing…");
    };
    try {
      const body = { document: source.text, ...request };
      const answer = await showingProgress(summarize(body, controller.signal, onText));
      controller.signal.throwIfAborted();
      const summary = { key, request, model, revision: source.revision, ...quoted(answer, source) };
      work.summaries = [summary, ...work.summaries].slice(0, MOST_SUMMARIES);
      this.#writing = null;
      this.recall(request, model);
      this.#hooks.onAdded();
    } catch (error) {
      if (controller.signal.aborted) return;
      this.interrupt("No summary was written");
      showProblem(error, ["Try again", () => this.#hooks.onRetry()]);
    }
  }

  #key(request, model) {
    return JSON.stringify([model, this.#work.document.revision, request]);
  }

  #tell(state) {
    say($("state"), state);
    $("state").classList.toggle("state", this.#writing !== null);
    $("answer").setAttribute("aria-busy", this.#writing !== null);
    $("stop").hidden = !this.#writing;
    $("copy").hidden = $("save").hidden = !this.#shown?.text || this.#writing !== null;
  }

  #fill(summary, nodes) {
    const isAnother = summary !== this.#shown || !this.#writing;
    this.#shown = summary;
    $("answer").replaceChildren(...nodes);
    $("legend").hidden = !summary?.text;
    if (!isAnother) return;
    this.#unpoint();
    this.#tell($("state").textContent);
    const earlier = this.#work.summaries.filter((each) => each !== summary);
    $("earlier").hidden = !earlier.length;
    $("earlier").querySelector("summary").textContent = `Earlier summaries (${earlier.length})`;
    $("earlier").querySelector("ol").replaceChildren(...earlier.map((each) => this.#item(each)));
  }

  #item(summary) {
    const isCurrent = summary.revision === this.#work.document.revision;
    const asked = askedFor(summary.request) + (isCurrent ? "" : " · before an edit");
    const [textContent, onclick] = isCurrent
      ? ["Go back to this", () => this.#hooks.onReuse(summary)]
      : ["Save", () => save(summary, this.#work.name)];
    const button = element("button", { type: "button", className: "quiet", textContent, onclick });
    const title = element("div", { className: "title" }, element("h3", { dir: "auto" }, asked), button);
    return element("li", {}, title, ...summaryNodes(summary, isCurrent && this.#hooks.onPoint));
  }

  #unpoint() {
    document.querySelector(".shown")?.classList.remove("shown");
    this.#hooks.onPoint([]);
  }
}
