// The server's routes. Aborting a request ends its work on the server too.

const NO_ANSWER = "The server does not answer. Is gsum serve still running?";

function noAnswer(error) {
  throw error.name === "AbortError" ? error : new Error(NO_ANSWER);
}

async function send(route, options = {}) {
  // The header has messages name this page's controls.
  const headers = { ...options.headers, "Gsum-Page": "1" };
  const response = await fetch(`api/${route}`, { ...options, headers }).catch(noAnswer);
  if (response.ok) return response;
  const { error } = await response.json().catch(() => ({}));
  throw new Error(error ?? `The server answered ${response.status}.`);
}

function post(route, body, signal, type = "application/json") {
  return send(route, { method: "POST", headers: { "Content-Type": type }, body, signal });
}

export async function get(route) {
  return (await send(route)).json();
}

export async function splitText(document, signal) {
  return (await post("sentences", JSON.stringify({ document, as_file: true }), signal)).json();
}

export async function check(document, summary, signal) {
  return (await post("check", JSON.stringify({ document, summary }), signal)).json();
}

export async function exported(format, paragraphs) {
  return (await post("export", JSON.stringify({ format, paragraphs }))).blob();
}

export async function readFile(file, encoding) {
  const start = await file.slice(0, 2).arrayBuffer().catch(() => {
    throw new Error(`${file.name} cannot be read. If it is a folder, open one of its files.`);
  });
  encoding ??= ["255,254", "254,255"].includes(new Uint8Array(start).join()) ? "utf-16" : null;
  const query = new URLSearchParams({ name: file.name, ...(encoding && { encoding }) });
  return (await post(`read?${query}`, file, undefined, "application/octet-stream")).json();
}

// `onDraft` gets all that has been written so far, which is unchecked. `onProgress` gets the
// stage of work that takes long.
export async function summarize(request, signal, onDraft, onProgress) {
  const { body } = await post("stream", JSON.stringify(request), signal);
  const reader = body.pipeThrough(new TextDecoderStream()).getReader();
  let rest = "";
  for (;;) {
    const { value, done } = await reader.read().catch(noAnswer);
    signal.throwIfAborted();
    if (done) throw new Error(NO_ANSWER);
    const lines = (rest + value).split("\n");
    rest = lines.pop();
    for (const event of lines.map((line) => JSON.parse(line))) {
      if ("error" in event) throw new Error(event.error);
      if ("summary" in event) return event;
      if ("progress" in event) onProgress(event.progress);
      else if ("draft" in event) onDraft(event.draft);
    }
  }
}
