// The one place where failures are shown.

import { $ } from "./element.js";

$("dismiss").onclick = clearProblem;

export function clearProblem() {
  $("problem").hidden = true;
}

// `remedy` is a button's label and what it does.
export function showProblem(error, [label, action] = []) {
  if (error.name === "AbortError") return;
  $("problem-text").textContent = error.message;
  Object.assign($("remedy"), { hidden: !label, textContent: label, onclick: action });
  $("problem").hidden = false;
}
