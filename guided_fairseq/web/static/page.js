// Joins the controls to the API. Text from users and from the model is only ever set as text.

import { Article } from "./article.js";
import { element } from "./element.js";
import { readTextFile } from "./files.js";
import { Summary } from "./summary.js";

const PAUSE_MS = 500; // after the last change, before a summary is asked for

const $ = (id) => document.getElementById(id);
const article = new Article($("sentences"), steer);
const guided = new Summary($("guided"), showEvidence);
const unguided = new Summary($("unguided"), showEvidence);
let model;
let source = null; // the text that `article` shows
let pause = null;
let isWriting = false;

async function api(route, body) {
  const post = body && { method: "POST", headers: { "Content-Type": "application/json" }, body };
  const response = await fetch(`api/${route}`, post).catch(() => {
    throw new Error("The server does not answer. Is gsum serve still running?");
  });
  const answer = await response.json().catch(() => ({}));
  if (!response.ok) throw new Error(answer.error ?? `The server answered ${response.status}.`);
  return answer;
}

// Runs `action`, and shows what goes wrong.
async function attempt(action, { retry } = {}) {
  $("problem").hidden = true;
  try {
    await action();
  } catch (error) {
    $("problem-text").textContent = error.message;
    $("retry").hidden = !retry;
    $("retry").onclick = retry;
    $("problem").hidden = false;
    $("problem").scrollIntoView({ block: "nearest" });
  }
}

// What each card should answer now. The unguided request changes only with the article.
function requests() {
  const wanted = new Map();
  if (source === null) return wanted;
  const keywords = $("keywords").value.trim(); // the server splits them, as the command does
  const highlight = article.highlighted;
  const strength = $("strength").valueAsNumber;
  if (keywords || highlight.length) {
    wanted.set(guided, JSON.stringify({ document: source, keywords, highlight, strength }));
  }
  return wanted.set(unguided, JSON.stringify({ document: source }));
}

function staleCards() {
  return [...requests()].filter(([card, request]) => card.answers !== request);
}

// One request at a time, always for the latest wishes, so quick changes never queue up.
async function write() {
  clearTimeout(pause);
  pause = null;
  if (isWriting) return;
  isWriting = true;
  await attempt(
    async () => {
      for (let stale; pause === null && (stale = staleCards()).length; ) {
        showProgress();
        const [card, request] = stale[0];
        const answer = await api("summarize", request);
        if (requests().get(card) === request) card.show(answer, request);
      }
    },
    { retry: write },
  );
  isWriting = false;
  if (pause !== null) return;
  for (const [card] of staleCards()) card.showNote("No summary: see the message above.");
}

function showProgress() {
  const wanted = requests();
  if (!wanted.has(guided)) guided.showNote("Highlight a sentence, or type a keyword.");
  if (!wanted.has(unguided)) unguided.showNote("The model's own summary will appear here.");
  for (const [card, request] of wanted) {
    if (card.answers === null) card.showNote("");
    card.busy = card.answers !== request;
  }
  $("strength-value").textContent = $("strength").valueAsNumber.toFixed(2);
  $("clear").hidden = $("sentences").hidden || !article.highlighted.length;
}

function steer() {
  clearTimeout(pause);
  pause = setTimeout(write, PAUSE_MS);
  showProgress();
}

function showEvidence(sources) {
  article.light(sources ?? []);
  const texts = sources?.map((number) => article.text(number)) ?? [];
  const lines = texts.length ? texts : ["No sentence of the article is close to this one."];
  $("quote").replaceChildren(...lines.map((textContent) => element("p", { textContent })));
  $("quote").classList.toggle("none-found", !texts.length);
  $("quote").hidden = sources === null;
}

function setEditing(isEditing) {
  $("editor").hidden = !isEditing;
  $("sentences").hidden = $("edit").hidden = isEditing;
  $("how").hidden = isEditing || !model.takes_guidance;
  showProgress();
  (isEditing ? $("text") : article).focus();
}

async function openArticle(text) {
  if (!text.trim()) throw new Error("There is no text yet. Paste an article, or open a file.");
  if ([...text].length > model.max_characters) {
    const limit = model.max_characters.toLocaleString("en");
    throw new Error(`The article is too long. It can have ${limit} characters.`);
  }
  $("text").value = text;
  text = $("text").value; // with the line ends that a later edit will have
  if (text !== source) {
    const split = await api("sentences", JSON.stringify({ document: text }));
    for (const card of [guided, unguided]) card.showNote("");
    article.show(split, model.takes_guidance);
    source = text;
    // For fonts and screen readers. Of other languages the page knows nothing.
    const isBangla = (text.match(/\p{Script=Bengali}/gu) ?? []).length > text.length / 3;
    for (const box of document.querySelectorAll(".prose, #quote")) box.lang = isBangla ? "bn" : "";
  }
  setEditing(false);
  write();
}

function openFile(file) {
  attempt(async () => openArticle(await readTextFile(file, model.max_characters)));
}

function listen() {
  $("editor").onsubmit = (event) => {
    event.preventDefault();
    attempt(() => openArticle($("text").value));
  };
  $("text").onkeydown = ({ key, ctrlKey, metaKey }) => {
    if (key === "Enter" && (ctrlKey || metaKey)) $("editor").requestSubmit();
  };
  $("example").onclick = () =>
    attempt(async () => openArticle(await (await fetch("static/example.txt")).text()));
  $("open").onclick = () => $("file").click();
  $("file").onchange = ({ target }) => {
    if (target.files.length) openFile(target.files[0]);
    target.value = ""; // so that the same file can be opened again
  };
  $("edit").onclick = () => setEditing(true);
  $("clear").onclick = () => {
    article.focus();
    article.clearHighlights();
  };
  $("steering").oninput = steer;
  $("steering").onsubmit = (event) => {
    event.preventDefault();
    write();
  };

  document.ondragover = (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    document.body.classList.add("dropping");
  };
  document.ondragleave = () => document.body.classList.remove("dropping");
  document.ondrop = (event) => {
    document.body.classList.remove("dropping");
    if (!event.dataTransfer.files.length) return;
    event.preventDefault();
    openFile(event.dataTransfer.files[0]);
  };
}

async function start() {
  model = await api("model");
  $("model").textContent = model.name;
  $("strength").value = model.strength;
  $("steering").hidden = $("guided").hidden = !model.takes_guidance;
  $("no-guidance").hidden = model.takes_guidance;
  if (!model.takes_guidance) $("unguided-title").textContent = "Summary";
  listen();
  showProgress();
  $("start").disabled = false;
}

attempt(start, { retry: () => location.reload() });
