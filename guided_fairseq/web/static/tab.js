// What is this tab's own: which document it shows, and what has been typed or chosen beside it.

import { labels, load, newWork } from "./store.js";

const KEY = "gsum-tab";

export function rememberTab({ id, document, wishes, highlight, claims }) {
  const [revision, isKept] = [document?.revision, labels.has(id)];
  try {
    sessionStorage.setItem(KEY, JSON.stringify({ id, isKept, revision, wishes, highlight, claims }));
  } catch {
    // A browser that keeps nothing has had its message from the store.
  }
}

export async function workOfTab() {
  const own = JSON.parse(sessionStorage.getItem(KEY));
  if (!own) {
    // Unfinished text may be another tab's, so a new one leaves it in the list.
    const [latest] = [...labels.values()].sort((one, other) => other.used - one.used);
    return (latest && !latest.isTyped && (await load(latest.id))) || newWork();
  }
  const work = own.isKept ? await load(own.id) : newWork();
  if (!work) return newWork();
  if (own.highlight.length && work.document?.revision === own.revision) work.highlight = own.highlight;
  if (Object.values(own.wishes).some(Boolean)) work.wishes = own.wishes;
  if (own.claims) work.claims = own.claims;
  return work;
}
