// Joins the parts of the page around one piece of work: a document, its guidance and its answers.

import { get } from "./api.js";
import { DocumentView } from "./document.js";
import { onFileDropped } from "./dropping.js";
import { $, button, counted, countWords, say } from "./element.js";
import { showingProgress } from "./loading.js";
import { fromEditor, fromFile, fromSeveral, NotUnicodeError } from "./opening.js";
import { clearProblem, showNotices, showProblem } from "./problems.js";
import { Shelf } from "./shelf.js";
import { isRefused, isSaving, keep, load, news, newWork, readLabels } from "./store.js";
import { rememberTab, workOfTab } from "./tab.js";
import { Thread } from "./thread.js";
import { WishesForm } from "./wishes.js";
import { opening } from "./wording.js";

const hasMouse = matchMedia("(hover: hover)");
let work;
let limits;
let thread;
let model = null; // until it has loaded
let shownDocument = null;
let reading = null; // aborts the opening of a document
let uploading = null; // until files have been opened, which nothing aborts
let isPastedOver = false; // all of the text in the editor

const form = new WishesForm();
const view = new DocumentView($("sentences"), (highlight) => change({ highlight }));
const shelf = new Shelf({
  onOpen: (id) => read("the document", async () => switchTo((await load(id)) ?? newWork())),
  onTogether: openTogether,
});

async function freshModel() {
  const fresh = await get("model");
  if (JSON.stringify(fresh) === JSON.stringify(model)) return model;
  form.model = model = fresh;
  say($("model"), model.name);
  showGuidance();
  return model;
}

function awaitModel() {
  clearProblem();
  showingProgress(freshModel()).catch((error) => showProblem(error, ["Try again", awaitModel]));
}

// Asking

function change(fields) {
  Object.assign(work, fields);
  keep(work);
  describe();
}

function describe() {
  form.describe(work);
  const count = model?.takes_guidance ? work.highlight.length : 0;
  let text = `${hasMouse.matches ? "Click" : "Tap"} a sentence that matters, to highlight it.`;
  if (count) text = `${counted(count, "highlight")} will steer what you ask next.`;
  if (!model?.takes_guidance) text = "This model takes no highlights or keywords.";
  say($("highlights"), model ? text : "");
  $("clear").hidden = !count;
}

function showGuidance() {
  form.fill(work);
  if (work.document && model?.takes_guidance) view.highlight(work.highlight);
  describe();
}

// Runs `action` once the text in the editor is the document. It gets the work that was shown before.
function withDocument(action) {
  if (uploading && !work.document && !work.typed) {
    return uploading.then(() => work.document && withDocument(action));
  }
  if (work.typed !== null) return openText(action);
  clearProblem();
  action(work);
}

function askQuestion() {
  if (!form.validate()) return;
  withDocument(({ wishes }) => {
    form.unfold(null);
    thread.ask(form.request({ ...work, wishes }));
    change({ wishes: { ...wishes, focus: "" } });
    form.fill(work);
  });
}

function checkSummary() {
  const claims = $("claims").value;
  if (!claims.trim()) return $("claims").focus();
  withDocument(() => {
    form.unfold(null);
    thread.ask({ claims });
    change({ claims: "" });
    form.fill(work);
  });
}

// The question waits in its box, since it may be half of one.
function summarize() {
  const wishes = form.validate() ? { ...work.wishes, focus: "" } : {};
  thread.ask(form.request({ ...work, wishes }), { givesWay: true });
}

function reuse({ claims, highlight = [], ...wishes }) {
  change(claims ? { claims } : { wishes, highlight });
  showGuidance();
  form.unfold(claims ? "checking" : "more");
  $(claims ? "claims" : "focus").focus();
}

// The document

function show() {
  if (work.document !== shownDocument) {
    shownDocument = work.document;
    if (work.document) view.show(work.document);
    else view.clear();
  }
  const { pages, parts, text } = work.document ?? {};
  const facts = [!parts && pages?.at(-1) && counted(pages.at(-1), "page"), text && countWords(text)];
  say($("facts"), facts.filter(Boolean).join(" · "));
  say($("document-title"), work.name || "New document");
  const isEditing = work.typed !== null;
  if ($("text").value !== (work.typed ?? "")) $("text").value = work.typed ?? "";
  $("editor").hidden = !isEditing;
  $("reader").hidden = isEditing;
  $("edit").hidden = Boolean(parts);
  $("cancel").hidden = !work.document;
  $("open").hidden = $("example").hidden = Boolean(work.document);
  document.body.classList.toggle("editing", isEditing);
  thread.open(work);
  shelf.draw(work.id);
  showGuidance();
}

function switchTo(next) {
  reading?.abort();
  [work, isPastedOver] = [next, false];
  clearProblem();
  showNotices();
  form.unfold(null);
  show();
  keep(work);
  $("side").scrollTop = 0;
  // A phone would cover the answers with its keyboard.
  if (hasMouse.matches) $(work.typed === null ? "focus" : "text").focus();
}

function setEditing(typed) {
  isPastedOver = false;
  change({ typed });
  show();
  $(typed === null ? "edit" : "text").focus();
}

// Runs `action`, which a later one replaces. A failure leaves the present work as it is.
async function read(name, action) {
  reading?.abort();
  const own = (reading = new AbortController());
  clearProblem();
  say($("reading"), `Opening ${name}…`);
  await action(own.signal).catch(showProblem);
  if (reading === own) say($("reading"), "");
}

function openText(then = summarize) {
  const before = work;
  if (work.typed === work.document?.text) {
    setEditing(null);
    return then(before);
  }
  read("the text", async (signal) => {
    const { next, lost } = await fromEditor(before, isPastedOver, limits, signal);
    if (next !== before) keep(before);
    switchTo(next);
    showNotices(...lost.map((each) => `The highlight on “${opening(each)}” went with your edit.`));
    then(before);
  });
}

// One file that cannot be read does not keep the others from opening.
function openFiles(files, encoding) {
  const [earlier, shown] = [uploading, work];
  const own = (uploading = (async () => {
    await earlier;
    clearProblem();
    const [opened, failed] = [[], new Map()];
    for (const file of files) {
      say($("reading"), `Opening ${file.name}…`);
      try {
        opened.push(await fromFile(file, encoding, limits));
        keep(opened.at(-1));
      } catch (error) {
        failed.set(file, error);
      }
    }
    say($("reading"), "");
    if (uploading === own) uploading = null;
    if (opened.length && work === shown) showOpened(opened);
    const others = [...failed.keys()].filter((file) => failed.get(file) instanceof NotUnicodeError);
    const western = others.length ? ["Open as Western text", () => openFiles(others, "cp1252")] : [];
    const reasons = [...failed.values()].map(({ message }) => message).join(" ");
    if (reasons) showProblem(new Error(reasons), western);
  })());
}

function showOpened(opened) {
  // What was typed before there was a document is meant for this one.
  if (!work.document) Object.assign(opened[0], { wishes: work.wishes, claims: work.claims });
  switchTo(opened[0]);
  if (opened.length === 1) return summarize();
  const together = button("Ask them together", () => openTogether(opened.map(({ id }) => id)));
  showNotices([`Opened ${counted(opened.length, "document")}.`, together]);
}

function openTogether(ids) {
  read("the documents", async (signal) => {
    const works = await Promise.all(ids.map(load));
    switchTo(await fromSeveral(works.filter(Boolean), signal));
  });
}

function listen() {
  const onSubmit = (action) => (event) => {
    event.preventDefault();
    action();
  };
  $("editor").onsubmit = onSubmit(openText);
  $("text").oninput = () => {
    change({ typed: $("text").value });
    thread.draw();
  };
  $("text").onpaste = ({ target: { value, selectionStart, selectionEnd } }) => {
    isPastedOver ||= !(value.slice(0, selectionStart) + value.slice(selectionEnd)).trim();
  };
  $("text").onkeydown = ({ key, ctrlKey, metaKey }) => {
    if (key === "Enter" && (ctrlKey || metaKey)) openText();
  };
  $("example").onclick = () =>
    read("the example", async (signal) => {
      const text = await (await fetch("static/example.txt", { signal })).blob();
      openFiles([new File([text], "example.txt")]);
    });
  $("open").onclick = () => $("file").click();
  $("file").onchange = ({ target }) => {
    if (target.files.length) openFiles([...target.files]);
    target.value = ""; // so that the same file can be opened again
  };
  onFileDropped((files) => openFiles([...files]));
  $("edit").onclick = () => setEditing(work.document.text);
  $("cancel").onclick = () => {
    if (work.typed === work.document.text || confirm("Discard your changes?")) setEditing(null);
  };
  $("new").onclick = () => switchTo(newWork());
  $("clear").onclick = () => {
    change({ highlight: [] });
    view.highlight([]);
    $("go").focus();
  };
  $("ask").oninput = ({ target }) => change({ wishes: { ...work.wishes, [target.id]: target.value } });
  $("ask").onsubmit = onSubmit(askQuestion);
  $("claims").oninput = () => change({ claims: $("claims").value });
  $("check").onsubmit = onSubmit(checkSummary);
  window.onbeforeunload = (event) => {
    if (isSaving() || isRefused()) event.preventDefault();
  };
}

function listenToTheStore() {
  const on = (kind, action) => news.addEventListener(kind, ({ detail }) => action(detail));
  on("labels", () => {
    shelf.draw(work.id);
    rememberTab(work);
  });
  on("saved", () => ($("unkept").hidden = !isRefused()));
  on("changed", (changed) => changed === work && show());
  on("copied", (copied) => {
    shelf.draw(work.id);
    if (copied !== work) return;
    show();
    keep(work);
    showNotices("Another tab changed this text too, so yours is kept as a document of its own.");
  });
  on("gone", (gone) => {
    thread.abandon(gone);
    if (gone !== work) return;
    switchTo(newWork());
    if (gone.document || gone.typed) showNotices("The document that was here has been removed.");
  });
}

async function start() {
  [limits] = await Promise.all([get("status"), readLabels().catch(() => {})]);
  work = await workOfTab().catch(newWork);
  thread = new Thread(limits.name, {
    onPoint: (numbers) => view.light(numbers),
    onChanged: keep,
    onReuse: reuse,
    withDocument,
    freshModel,
  });
  say($("model"), limits.name);
  listen();
  listenToTheStore();
  for (const part of document.querySelectorAll("[inert]")) part.inert = false;
  switchTo(work);
  awaitModel();
}

start().catch((error) => showProblem(error, ["Try again", () => location.reload()]));
