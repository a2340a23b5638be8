// Tells an edit from another text, and carries highlights and page numbers over to it.

const LEAST_LIKENESS = 0.5;
const LEAST_SAMENESS = 0.8; // of words, in a text too short to compare its sentences

// Sentence numbers count from 1. Gives the new numbers, and the sentences that have none.
export function carryHighlights(numbers, before, after) {
  const shorter = Math.min(before.length, after.length);
  let [head, tail] = [0, 0];
  while (head < shorter && before[head] === after[head]) head++;
  while (head + tail < shorter && before.at(-1 - tail) === after.at(-1 - tail)) tail++;
  const old = new Set(before);
  const changed = after.slice(head, after.length - tail).map((text, offset) => ({
    text,
    number: head + offset + 1,
    // A sentence that was there before is no edit of another, however like it.
    words: old.has(text) ? new Set() : wordsOf(text),
  }));

  function follow(number) {
    if (number <= head) return number;
    if (number > before.length - tail) return number + after.length - before.length;
    const text = before[number - 1];
    const words = wordsOf(text);
    let best = null;
    for (const each of changed) {
      const likeness = each.text === text ? 2 : shared(words, each.words);
      const score = likeness - Math.abs(each.number - number) * 1e-9; // of equals, the nearest
      if (likeness >= LEAST_LIKENESS && score > (best?.score ?? 0)) best = { ...each, score };
    }
    return best?.number;
  }

  const followed = numbers.map(follow);
  return {
    kept: [...new Set(followed.filter(Boolean))].sort((a, b) => a - b),
    lost: numbers.filter((_, at) => !followed[at]).map((number) => before[number - 1]),
  };
}

// Whether it is the same document, and not another that was pasted over it.
export function isAnEdit(before, after) {
  const kept = after.filter(Set.prototype.has, new Set(before)).length;
  if (kept > Math.min(before.length, after.length) / 2) return true;
  const [old, fresh] = [before, after].map((sentences) => wordsOf(sentences.join(" ")));
  return before.length <= 2 && shared(old, fresh) >= LEAST_SAMENESS;
}

// A new sentence is on the page, or the slide, of the one before it.
export function carryPages(sentences, pages, after) {
  const pagesOf = new Map(sentences.map((text) => [text, []]));
  pages.forEach((page, at) => pagesOf.get(sentences[at]).push(page));
  if (!after.some((text) => pagesOf.get(text)?.length)) return [];
  let page = pages[0];
  return after.map((text) => (page = pagesOf.get(text)?.shift() ?? page));
}

function wordsOf(text) {
  return new Set(text.toLowerCase().match(/[\p{L}\p{M}\p{N}]+/gu));
}

function shared(some, others) {
  const both = [...some].filter((word) => others.has(word)).length;
  return both && (2 * both) / (some.size + others.size);
}
