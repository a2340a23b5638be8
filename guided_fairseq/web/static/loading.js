// Shows how far the loading of a model, or its first download, has come.

import { get } from "./api.js";
import { $, say } from "./element.js";

const POLL_MS = 500;

const megabytes = (bytes) => Math.round(bytes / 1e6).toLocaleString("en");

function show({ name, ready, download }) {
  const { model, bytes, total_bytes: total } = download ?? {};
  $("loading").hidden = ready && !download;
  $("loading-hint").hidden = !download;
  if (bytes < total) Object.assign($("loading-bar"), { max: total, value: bytes });
  else $("loading-bar").removeAttribute("value");
  let text = `Loading ${name}…`;
  if (download && bytes >= (total ?? Infinity)) text = `Preparing ${model} for its first use…`;
  else if (download) {
    const share = total ? `${megabytes(bytes)} of ${megabytes(total)}` : megabytes(bytes);
    text = `Downloading ${model}, only this once: ${share} MB`;
  }
  say($("loading-text"), text);
}

// Gives what `waiting` gives. The small models that a question needs are fetched only then.
export async function showingProgress(waiting) {
  let isOver = false;
  let timer;
  async function poll() {
    const status = await get("status").catch(() => null); // `waiting` tells of a failure
    if (isOver) return;
    if (status) show(status);
    timer = setTimeout(poll, POLL_MS);
  }
  timer = setTimeout(poll, POLL_MS / 2);
  try {
    return await waiting;
  } finally {
    isOver = true;
    clearTimeout(timer);
    $("loading").hidden = true;
  }
}
