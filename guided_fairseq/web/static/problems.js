// Failures that belong to no one answer, and notices about the document.

import { $, element } from "./element.js";

$("dismiss").onclick = clearProblem;

export function clearProblem() {
  $("problem").hidden = true;
}

// Each is a text, or a list of a text and its button.
export function showNotices(...notices) {
  $("notice").replaceChildren(...notices.map((each) => element("p", {}, ...[each].flat())));
}

// `remedy` is a button's label and what it does.
export function showProblem(error, [label, action] = []) {
  if (error.name === "AbortError") return;
  $("problem-text").textContent = error.message;
  Object.assign($("remedy"), { hidden: !label, textContent: label, onclick: action });
  $("problem").hidden = false;
}
