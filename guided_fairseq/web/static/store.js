// Keeps each piece of work in the browser: a document with its guidance and its summaries.
// IndexedDB has room for long documents, which localStorage has not.

const VERSION = 1;
const MOST_KEPT = 10;
const CURRENT = "gsum-work"; // each tab remembers which is its own

let database;
const unsaved = new Set();
let saving = null;

export function newWork() {
  return {
    version: VERSION,
    id: `${Date.now()}-${Math.random()}`,
    name: "",
    typed: "", // what is in the editor, or null while that is closed
    document: null,
    wishes: {},
    highlight: [],
    summaries: [],
  };
}

async function transact(mode, action) {
  database ??= await new Promise((resolve, reject) => {
    const opening = indexedDB.open("gsum", VERSION);
    opening.onupgradeneeded = () =>
      opening.result.createObjectStore("work", { keyPath: "id" }).createIndex("used", "used");
    opening.onsuccess = () => resolve(opening.result);
    opening.onerror = () => reject(opening.error);
  });
  return new Promise((resolve, reject) => {
    const transaction = database.transaction("work", mode);
    const request = action(transaction.objectStore("work"));
    transaction.oncomplete = () => resolve(request?.result);
    transaction.onabort = () => reject(transaction.error);
  });
}

// The latest first.
export async function keptWork() {
  await saving;
  return (await transact("readonly", (store) => store.index("used").getAll())).reverse();
}

export async function currentWork() {
  const [kept, id] = [await keptWork(), sessionStorage.getItem(CURRENT)];
  return (id ? kept.find((work) => work.id === id) : kept[0]) ?? newWork();
}

// Changes that come during a write are saved by one more, so that typing queues up nothing.
export async function keep(work) {
  sessionStorage.setItem(CURRENT, work.id);
  unsaved.add(work);
  await (saving ??= save().finally(() => (saving = null)));
}

async function save() {
  for (const work of unsaved) {
    unsaved.delete(work);
    await transact("readwrite", (store) => {
      const { document, typed, wishes } = work;
      if (document || typed || Object.keys(wishes).length) store.put({ ...work, used: Date.now() });
      else store.delete(work.id);
      store.index("used").getAllKeys().onsuccess = ({ target }) => {
        for (const id of target.result.slice(0, -MOST_KEPT)) store.delete(id);
      };
    });
  }
}

export function isSaving() {
  return saving !== null;
}

export async function forgetAll() {
  unsaved.clear();
  await transact("readwrite", (store) => store.clear());
}
