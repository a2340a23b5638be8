// Keeps each piece of work in the browser: a document with its guidance and its answers.
// IndexedDB has room for long documents, which localStorage has not. Nothing is removed unasked.

import { merge } from "./merging.js";
import { opening } from "./wording.js";

const VERSION = 1;

// For each id, what a list of documents needs.
export const labels = new Map();
// Tells of "labels" and "saved", and of "changed", "copied" or "gone" work, which is the event's detail.
export const news = new EventTarget();

const otherTabs = new BroadcastChannel("gsum");
const loaded = new Map();
const lastStored = new WeakMap(); // each work as this tab last read or wrote it
const unsaved = new WeakSet();
const waiting = new Set(); // to be exchanged with what is stored
const refused = new Set(); // by the browser, and tried again with each later change
let database;
let saving = null;

export const newId = () => `${Date.now()}-${Math.random()}`;

export function newWork() {
  return {
    version: VERSION,
    id: newId(),
    name: "",
    typed: "", // what is in the editor, or null while that is closed
    document: null,
    wishes: {},
    highlight: [],
    summaries: [],
  };
}

export function freeName(name, ownId) {
  const taken = new Set([...labels.values()].map((label) => label.id !== ownId && label.name));
  let count = 1;
  while (taken.has(count > 1 ? `${name} (${count})` : name)) count++;
  return count > 1 ? `${name} (${count})` : name;
}

function tell(kind, detail) {
  news.dispatchEvent(new CustomEvent(kind, { detail }));
}

const isWorthKeeping = ({ document, typed }) => Boolean(document || typed);

function labelOf(work) {
  const { id, name, typed, document, used } = work;
  const [isTyped, isSingle] = [Boolean(typed), Boolean(document && !document.parts)];
  const isListed = isWorthKeeping(work);
  return { id, name: name || opening(typed) || "New document", used, isTyped, isSingle, isListed };
}

function list(label) {
  if (label.isListed) labels.set(label.id, label);
  else labels.delete(label.id);
}

async function transact(mode, action) {
  database ??= await new Promise((resolve, reject) => {
    const request = indexedDB.open("gsum", VERSION);
    request.onupgradeneeded = () =>
      request.result.createObjectStore("work", { keyPath: "id" }).createIndex("used", "used");
    request.onsuccess = () => resolve(request.result);
    request.onerror = () => reject(request.error);
  });
  return new Promise((resolve, reject) => {
    const transaction = database.transaction("work", mode);
    const request = action(transaction.objectStore("work"));
    transaction.oncomplete = () => resolve(request?.result);
    transaction.onabort = () => reject(transaction.error);
  });
}

// One at a time, since all documents together may be large.
export function readLabels() {
  return transact("readonly", (store) => {
    store.openCursor().onsuccess = ({ target: { result: cursor } }) => {
      if (cursor) list(labelOf(cursor.value));
      cursor?.continue();
    };
  });
}

export async function load(id) {
  const stored = loaded.has(id) ? null : await transact("readonly", (store) => store.get(id));
  if (stored && !loaded.has(id)) {
    loaded.set(id, stored);
    lastStored.set(stored, { ...stored });
  }
  return loaded.get(id);
}

export function keep(work) {
  work.used = Date.now();
  loaded.set(work.id, work);
  list(labelOf(work));
  tell("labels");
  unsaved.add(work);
  synchronize(work);
}

// Changes that come during a write are saved by one more, so that typing queues up nothing.
function synchronize(work) {
  for (const each of [...refused, work]) if (each) waiting.add(each);
  saving ??= exchangeAll().finally(() => {
    saving = null;
    tell("saved");
  });
}

async function exchangeAll() {
  for (const work of waiting) {
    waiting.delete(work);
    try {
      await exchange(work);
      refused.delete(work);
    } catch {
      unsaved.add(work);
      if (isWorthKeeping(work) && loaded.has(work.id)) refused.add(work);
      else refused.delete(work);
    }
  }
}

// Reading and writing are one transaction, so that no other tab comes between them.
async function exchange(work) {
  let [outcome, now, record] = [];
  await transact("readwrite", (store) => {
    store.get(work.id).onsuccess = ({ target: { result: stored } }) => {
      const [base, isChanged] = [lastStored.get(work), unsaved.delete(work)];
      if (loaded.get(work.id) !== work || (base && !stored)) return void (outcome = "gone");
      ({ outcome, record } = base ? merge(work, base, stored) : { record: { ...work } });
      if (outcome === "copied") record = { ...rename(work) };
      else if (!isChanged) record = null;
      // Emptied work stays stored, or another tab would take its own text to have been removed.
      if (!base && !isWorthKeeping(work)) return void (record = null);
      now = { ...work };
      if (record) store.put(record);
    };
  });
  if (outcome === "gone") return drop([work.id]);
  lastStored.set(work, now);
  if (record) otherTabs.postMessage({ label: labelOf(record) });
  if (outcome) tell(outcome, work);
}

function rename(work) {
  loaded.delete(work.id);
  Object.assign(work, { id: newId(), name: work.name && freeName(work.name) });
  loaded.set(work.id, work);
  list(labelOf(work));
  return work;
}

// From this tab's memory. With no `ids`, all goes.
function drop(ids = [...labels.keys(), ...loaded.keys()]) {
  const gone = ids.map((id) => loaded.get(id));
  for (const id of ids) [labels, loaded].forEach((map) => map.delete(id));
  for (const work of new Set(gone)) if (work) tell("gone", work);
  tell("labels");
}

export async function forget(ids) {
  drop(ids);
  await transact("readwrite", (store) => {
    if (ids) ids.forEach((id) => store.delete(id));
    else store.clear();
  });
  otherTabs.postMessage({ removed: ids });
  synchronize();
}

export function isSaving() {
  return saving !== null;
}

export function isRefused() {
  return refused.size > 0;
}

otherTabs.onmessage = ({ data: { label, removed } }) => {
  if (!label) return drop(removed);
  list(label);
  tell("labels");
  if (loaded.has(label.id)) synchronize(loaded.get(label.id));
};
