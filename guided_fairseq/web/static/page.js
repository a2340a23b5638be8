// Joins the parts of the page around one piece of work: a document, its guidance and its summaries.

import { get, readFile, splitText } from "./api.js";
import { CheckForm } from "./checking.js";
import { DocumentView } from "./document.js";
import { onFileDropped } from "./dropping.js";
import { carryHighlights, carryPages } from "./edits.js";
import { $, counted, countWords, element, say } from "./element.js";
import { showingProgress } from "./loading.js";
import { clearProblem, showProblem } from "./problems.js";
import { Results } from "./results.js";
import { currentWork, forgetAll, isSaving, keep, keptWork, newWork } from "./store.js";
import { WishesForm } from "./wishes.js";
import { opening } from "./wording.js";

const PAUSE_MS = 600; // after the last change, before a summary is asked for

const hasMouse = matchMedia("(hover: hover)");
let work;
let limits;
let model = null; // until it has loaded
let pause;
let reading = null; // aborts the opening of a document

const form = new WishesForm();
const view = new DocumentView($("sentences"), (highlight) => {
  work.highlight = highlight;
  steer();
  revealSummary();
});
const results = new Results({
  onPoint: (numbers) => view.light(numbers),
  onAdded: remember,
  onRetry: write,
  onReuse: ({ request: { highlight = [], ...wishes } }) => {
    Object.assign(work, { wishes, highlight });
    showGuidance();
    steer();
    revealSummary();
    $("copy").focus({ preventScroll: true });
  },
});
const checking = new CheckForm({ onPoint: (numbers) => view.light(numbers), onTyped: remember });

function remember() {
  keep(work).catch(() => {
    say($("kept"), "This browser cannot keep your work. Save what you need before you leave.");
    $("keeping").classList.add("failed");
  });
}

// Guidance

function write() {
  clearTimeout(pause);
  if (!work.document || !model) return;
  if (form.mistake) results.interrupt(form.mistake);
  else results.write(form.request(work), model.name);
}

// A question waits for Enter, since half of one would get a misleading answer.
function steer({ isQuestion } = {}) {
  clearTimeout(pause);
  remember();
  form.describe(work.wishes);
  describeHighlights();
  if (!work.document || !model) return;
  if (!form.mistake && results.recall(form.request(work), model.name)) return;
  results.interrupt(isQuestion ? "Press Enter to ask" : "Updating…");
  if (!isQuestion) pause = setTimeout(write, PAUSE_MS);
}

// On a phone the summary shares its panel with the form.
function revealSummary() {
  const [card, side] = [$("summary"), $("side")].map((each) => each.getBoundingClientRect());
  const isInSight = card.top >= side.top && card.top < side.top + side.height / 2;
  if (!isInSight) $("side").scrollTop += card.top - side.top;
}

function showGuidance() {
  form.fill(work.wishes);
  if (work.document && model?.takes_guidance) view.highlight(work.highlight);
  describeHighlights();
}

function describeHighlights() {
  const count = model?.takes_guidance ? work.highlight.length : 0;
  let text = `${hasMouse.matches ? "Click" : "Tap"} a sentence that matters, to highlight it.`;
  if (count) text = `${counted(count, "sentence")} highlighted.`;
  if (!model?.takes_guidance) text = "This model takes no highlights or keywords.";
  say($("highlights"), model ? text : "");
  $("clear").hidden = !count;
}

// The document

function show(next) {
  reading?.abort();
  clearProblem();
  work = next;
  if (work.document) view.show(work.document);
  else view.clear();
  const pages = work.document?.pages.at(-1);
  const facts = [pages && counted(pages, "page"), work.document && countWords(work.document.text)];
  say($("facts"), facts.filter(Boolean).join(" · "));
  say($("document-title"), work.name || "Document");
  $("notice").replaceChildren();
  $("more").open = false;
  $("side").scrollTop = 0;
  results.open(work);
  checking.open(work);
  showGuidance();
  showEditor();
  write();
}

function showEditor() {
  const isEditing = work.typed !== null;
  $("text").value = work.typed ?? "";
  $("editor").hidden = !isEditing;
  $("reader").hidden = $("edit").hidden = isEditing;
  $("new").hidden = $("cancel").hidden = !work.document;
  $("open").hidden = $("example").hidden = Boolean(work.document);
  $("recent").hidden = true;
  document.body.classList.toggle("editing", isEditing);
  if (!work.document) showRecent();
}

function setEditing(typed) {
  work.typed = typed;
  remember();
  showEditor();
  $(typed === null ? "edit" : "text").focus();
}

async function showRecent() {
  const kept = await keptWork().catch(() => []);
  const others = kept.filter((each) => each.id !== work.id && (each.document || each.typed));
  const items = others.map((each) => {
    const onclick = () => switchTo(each);
    const properties = { type: "button", className: "quiet", dir: "auto", onclick };
    return element("li", {}, element("button", properties, each.name || opening(each.typed)));
  });
  $("recent").querySelector("ul").replaceChildren(...items);
  $("recent").hidden = !items.length || Boolean(work.document);
}

function switchTo(next) {
  show(next);
  remember();
  // A phone would cover the summary with its keyboard.
  if (hasMouse.matches) $(work.typed === null ? "focus" : "text").focus();
}

// Runs `action`, which a later one replaces. A failure leaves the present work as it is.
async function read(name, action, remedyFor = () => []) {
  reading?.abort();
  const own = (reading = new AbortController());
  clearProblem();
  say($("reading"), `Opening ${name}…`);
  try {
    await action(own.signal);
  } catch (error) {
    showProblem(error, remedyFor(error));
  }
  if (reading === own) say($("reading"), "");
}

function openText() {
  const text = $("text").value;
  if (text === work.document?.text) return setEditing(null);
  read("the text", async (signal) => {
    if (!text.trim()) throw new Error("There is no text yet. Paste some, or open a file.");
    if (text.length > limits.max_characters && [...text].length > limits.max_characters) {
      throw new Error(`A document can have ${counted(limits.max_characters, "character")}.`);
    }
    const { document: asRead, ...split } = await splitText(text, signal);
    const old = work.document ?? { sentences: [], pages: [], notes: [], revision: 0 };
    const { kept, lost } = carryHighlights(work.highlight, old.sentences, split.sentences);
    const [pages, slides] = [old.pages, old.slides ?? []].map((numbers) =>
      carryPages(old.sentences, numbers, split.sentences),
    );
    switchTo({
      ...work,
      name: work.name || opening(split.sentences[0]),
      typed: $("text").value === text ? null : $("text").value,
      document: { ...split, text: asRead, pages, slides, notes: old.notes, revision: old.revision + 1 },
      highlight: kept,
    });
    const said = (each) => `The highlight on “${opening(each)}” went with your edit.`;
    $("notice").replaceChildren(...lost.map((each) => element("p", {}, said(each))));
  });
}

function openFile([file, ...others], encoding) {
  const western = ["Open as Western text", () => openFile([file], "cp1252")];
  const action = async (signal) => {
    if (others.length) throw new Error("Open one file at a time.");
    if (file.size > limits.max_file_bytes) {
      throw new Error(`${file.name} is over the limit of ${limits.max_file_bytes / 2 ** 20} MiB.`);
    }
    const { document: text, ...rest } = await readFile(file, encoding, signal);
    // What was there stays among the recent documents.
    const base = work.document || work.typed ? newWork() : work;
    switchTo({ ...base, name: file.name, typed: null, document: { text, ...rest, revision: 1 } });
  };
  read(file.name, action, ({ message }) => (message.includes("not UTF-8 text") ? western : []));
}

function listen() {
  const onSubmit = (action) => (event) => {
    event.preventDefault();
    action();
  };
  $("editor").onsubmit = onSubmit(openText);
  $("text").oninput = () => {
    work.typed = $("text").value;
    remember();
  };
  $("text").onkeydown = ({ key, ctrlKey, metaKey }) => {
    if (key === "Enter" && (ctrlKey || metaKey)) openText();
  };
  $("example").onclick = () =>
    read("the example", async (signal) => {
      const text = await (await fetch("static/example.txt", { signal })).blob();
      openFile([new File([text], "example.txt")]);
    });
  $("open").onclick = () => $("file").click();
  $("file").onchange = ({ target }) => {
    if (target.files.length) openFile([...target.files]);
    target.value = ""; // so that the same file can be opened again
  };
  onFileDropped(openFile);
  $("edit").onclick = () => setEditing(work.document.text);
  $("cancel").onclick = () => setEditing(null);
  $("new").onclick = () => switchTo(newWork());
  $("clear").onclick = () => {
    view.highlight((work.highlight = []));
    steer();
    $("edit").focus();
  };
  $("ask").oninput = ({ target }) => {
    work.wishes[target.id] = target.value;
    steer({ isQuestion: target.id === "focus" });
  };
  $("ask").onsubmit = onSubmit(() => {
    if (work.typed !== null) openText();
    write();
    revealSummary();
  });
  $("forget").onclick = () => {
    if (!confirm("Remove all documents, guidance and summaries from this browser?")) return;
    show(newWork());
    forgetAll().then(showRecent, showProblem);
  };
  window.onbeforeunload = (event) => {
    if (isSaving()) event.preventDefault();
  };
}

async function start() {
  [limits, work] = await Promise.all([get("status"), currentWork().catch(newWork)]);
  say($("model"), limits.name);
  listen();
  document.querySelector("main").inert = false;
  switchTo(work);
  form.model = model = await showingProgress(get("model"));
  if (model.writer) say($("model"), `${model.name}, which gets your text at ${model.writer}`);
  showGuidance();
  write();
}

start().catch((error) => showProblem(error, ["Try again", () => location.reload()]));
