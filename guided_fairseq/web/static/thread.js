// A document's questions, the latest first. They are answered one at a time, whichever is shown.

import { check, summarize } from "./api.js";
import { $, say } from "./element.js";
import { entryNode, showProgress } from "./entry.js";
import { showingProgress } from "./loading.js";
import { showProblem } from "./problems.js";
import { save } from "./saving.js";
import { newId } from "./store.js";
import { point, quoted } from "./summary.js";
import { isAnswered, isCheck, isOutOfDate, remarksOn, spelledStage, titleOf } from "./wording.js";

export class Thread {
  #work;
  #model;
  #hooks;
  #drawn = new Map(); // for each entry, its node and what that was drawn from
  #jobs = new Map(); // for the key of each entry that waits or is being written
  #queue = Promise.resolve();

  // The hooks are `onPoint(numbers)`, `onChanged(work)`, `onReuse(request)`, `withDocument(action)`
  // and `freshModel()`.
  constructor(model, hooks) {
    [this.#model, this.#hooks] = [model, hooks];
    for (const format of ["md", "docx"]) {
      $(`save-${format}`).onclick = () => save(this.#work, format).catch(showProblem);
    }
    document.addEventListener("keydown", ({ key }) => {
      if (key === "Escape") point(null, [], hooks.onPoint);
    });
  }

  open(work) {
    this.#work = work;
    this.draw();
  }

  // A summary that comes with opening a document gives way to whatever is asked next.
  ask(request, { givesWay = false } = {}) {
    for (const job of this.#jobs.values()) {
      if (job.givesWay) this.#finish(job, { failure: "Stopped, so as not to keep you waiting." });
    }
    const [work, source] = [this.#work, this.#work.document];
    const entry = { key: newId(), request, model: this.#model, revision: source.revision };
    const job = { work, source, entry, givesWay, controller: new AbortController() };
    this.#jobs.set(entry.key, job);
    this.#setEntries(work, [entry, ...work.summaries]);
    this.#reveal();
    this.#queue = this.#queue.then(() => this.#answer(job));
  }

  // For work that was removed.
  abandon(work) {
    for (const job of this.#jobs.values()) if (job.work === work) this.#end(job);
  }

  // A node that still holds is left alone, so that it keeps its focus and its open folds.
  draw() {
    const [work, before, list] = [this.#work, this.#drawn, $("thread")];
    const focused = [...before].find(([, { node }]) => node.contains(document.activeElement));
    this.#drawn = new Map();
    for (const entry of work.summaries) {
      const state = [work.id, this.#model, this.#jobs.has(entry.key), isOutOfDate(entry, work)].join();
      const known = before.get(entry);
      this.#drawn.set(entry, known?.state === state ? known : { state, node: this.#node(entry) });
    }
    const nodes = new Set([...this.#drawn.values()].map(({ node }) => node));
    for (const node of [...list.children]) if (!nodes.has(node)) node.remove();
    for (const [at, node] of [...nodes].entries()) {
      if (!node.isConnected) list.insertBefore(node, list.children[at] ?? null);
    }
    if (focused && !focused[1].node.isConnected) this.#refocus(focused[0].key);
    const hint = work.document ? "Ask a question, or press Summarize." : "Answers will appear here.";
    say($("empty"), nodes.size ? "" : hint);
    $("saving").hidden = !work.summaries.some(isAnswered);
  }

  #node(entry) {
    const [work, job] = [this.#work, this.#jobs.get(entry.key)];
    const remove = () => this.#setEntries(work, work.summaries.filter((each) => each !== entry));
    const node = entryNode(entry, work, { model: this.#model, isWaiting: Boolean(job) }, {
      onPoint: this.#hooks.onPoint,
      onStop: () => this.#finish(job, { failure: "Stopped." }),
      onRemove: remove,
      onChange: () => this.#hooks.onReuse(this.#asNow(entry)),
      onAgain: () =>
        this.#hooks.withDocument(() => {
          this.ask(this.#asNow(entry));
          if (!isAnswered(entry)) remove();
        }),
    });
    if (job?.progress) showProgress(node, job.progress);
    return node;
  }

  // An edit can give the highlighted sentences other numbers.
  #asNow(entry) {
    const [{ request, revision }, { document, highlight, summaries }] = [entry, this.#work];
    const isOfThisText = summaries.includes(entry) && revision === document.revision;
    if (!request.highlight || isOfThisText) return request;
    return { ...request, highlight: highlight.length ? highlight : undefined };
  }

  async #answer(job) {
    const { source, entry, controller: { signal } } = job;
    if (signal.aborted) return;
    const tell = (state, draft) => {
      job.progress = { state, draft };
      if (this.#drawn.has(entry)) showProgress(this.#drawn.get(entry).node, job.progress);
    };
    tell(isCheck(entry) ? "Checking…" : "Reading…");
    const document = source.parts ?? source.text;
    const onDraft = (draft) => tell("Draft, not yet checked…", draft);
    const onProgress = (stage) => {
      const { draft } = job.progress;
      tell(`${draft ? "Draft, not yet checked… " : ""}${spelledStage(stage)}`, draft);
    };
    const asking = async () => {
      // The server may have been started again, with another.
      this.#model = (await this.#hooks.freshModel()).name;
      const answer = await (isCheck(entry)
        ? check(document, entry.request.claims, signal)
        : summarize({ document, ...entry.request }, signal, onDraft, onProgress));
      return { ...quoted(answer, source), model: this.#model };
    };
    const outcome = await showingProgress(asking()).catch(({ message }) => ({ failure: message }));
    if (!signal.aborted) this.#finish(job, outcome);
  }

  #end(job) {
    job.controller.abort();
    this.#jobs.delete(job.entry.key);
  }

  #finish(job, outcome) {
    this.#end(job);
    const [work, done] = [job.work, { ...job.entry, ...outcome }];
    this.#setEntries(work, work.summaries.map((each) => (each.key === done.key ? done : each)));
    const remarks = done.failure ? [done.failure] : remarksOn(done, work).flat();
    say($("state"), [titleOf(done), done.text, ...remarks].filter(Boolean).join(" "));
  }

  #setEntries(work, entries) {
    work.summaries = entries;
    this.#hooks.onChanged(work);
    this.draw();
  }

  #refocus(key) {
    const twin = [...this.#drawn].find(([entry]) => entry.key === key);
    const node = twin?.[1].node ?? $("thread");
    (node.querySelector("h3") ?? $("go")).focus({ preventScroll: true });
  }

  // On a phone the answers share their panel with the form.
  #reveal() {
    $("side").scrollTop = 0;
    const [own, side] = [$("answers"), $("side")].map((each) => each.getBoundingClientRect());
    if (own.top > side.top + side.height / 2) $("side").scrollTop = own.top - side.top;
  }
}
