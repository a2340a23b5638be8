// Joins what two tabs did to one piece of work, and loses nothing of either.

const sameDocument = ({ document: one }, { document: other }) =>
  one?.revision === other?.revision && one?.text === other?.text;
const sameText = (one, other) => one.typed === other.typed && sameDocument(one, other);

// `base` is the work as this tab last stored it, and `stored` is what is there now. `work` takes in
// the other tab's changes. Gives the record to store, and an outcome if the page must show any:
// "changed", or "copied" where both tabs have a text of their own, so that it must be stored twice.
export function merge(work, base, stored) {
  const shown = work.summaries;
  work.summaries = joined(work.summaries, base.summaries, stored.summaries);
  const isAsShown = work.summaries.every((each, at) => each === shown[at]);
  const outcome = isAsShown && shown.length === work.summaries.length ? undefined : "changed";
  const record = { ...work, ...(sameDocument(stored, work) && theirGuidance(work, base, stored)) };
  if (sameText(stored, base) || sameText(stored, work)) return { outcome, record };
  if (work.typed || !sameText(work, base)) {
    work.summaries = shown;
    return { outcome: "copied" };
  }
  const { name, document, highlight, typed } = stored;
  if (sameDocument(stored, work)) return { outcome, record: { ...record, typed } };
  Object.assign(work, { name, document, highlight, typed: null });
  return { outcome: "changed", record: { ...work, typed } };
}

// What this tab has not touched stays as the other left it.
function theirGuidance(work, base, stored) {
  const isUntouched = (name) => JSON.stringify(work[name]) === JSON.stringify(base[name]);
  const names = ["wishes", "highlight", "claims"].filter((name) => name in stored);
  return Object.fromEntries(names.filter(isUntouched).map((name) => [name, stored[name]]));
}

// The latest first. An entry is replaced when it gets its answer, and never changed.
function joined(own, base, stored) {
  const byKey = (entries) => new Map(entries.map((entry) => [entry.key, entry]));
  const [mine, before, theirs] = [own, base, stored].map(byKey);
  const added = own.filter(({ key }) => !before.has(key) && !theirs.has(key));
  const kept = stored.filter(({ key }) => mine.has(key) || !before.has(key));
  const progress = (entry) => 2 * ("evidence" in entry) + ("failure" in entry);
  const fuller = (entry) => {
    const twin = mine.get(entry.key);
    return twin && progress(twin) >= progress(entry) ? twin : entry;
  };
  return [...added, ...kept.map(fuller)];
}
