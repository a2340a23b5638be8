// One question with its answer, or with how far that has come.

import { $, button, element, say } from "./element.js";
import { showProblem } from "./problems.js";
import { copy } from "./saving.js";
import { point, prose, sentence, summaryNode } from "./summary.js";
import * as wording from "./wording.js";

const COPIED_MS = 2000;

// The hooks are `onPoint(numbers)`, and `onStop`, `onAgain`, `onChange` and `onRemove`.
export function entryNode(entry, work, { model, isWaiting }, hooks) {
  const title = element("h3", { dir: "auto", tabIndex: -1 }, wording.titleOf(entry));
  const settings = wording.settingsOf(entry.request);
  if (entry.model !== model) settings.push(`by ${entry.model}`);
  const node = element("li", { className: "card entry" }, title);
  if (settings.length) node.append(element("p", { className: "hint asked" }, settings.join(" · ")));
  const actions = [button("Change", hooks.onChange), button("Remove", hooks.onRemove)];
  const again = button("Ask again", hooks.onAgain);
  if (isWaiting) {
    node.append(element("p", { className: "hint state" }, "Waiting…"), prose("", "draft"));
    actions.splice(0, 2, button("Stop", hooks.onStop));
  } else if (!wording.isAnswered(entry)) {
    node.append(element("p", { className: "failed" }, entry.failure ?? "This has no answer yet."));
    actions.unshift(again);
  } else {
    const isOld = wording.isOutOfDate(entry, work);
    node.classList.toggle("stale", isOld);
    node.append(...answerNodes(entry, work, !isOld && hooks.onPoint));
    actions.unshift(...(isOld ? [again] : []), copyButton(entry, work));
  }
  node.append(element("div", { className: "actions" }, ...actions));
  return node;
}

export function showProgress(node, { state, draft = "" }) {
  say(node.querySelector(".state"), state);
  node.querySelector(".draft").replaceWith(prose(draft, "draft"));
}

// Warnings come before the text, since on a small screen its end may be out of sight.
function answerNodes(entry, work, onPoint) {
  const sources = wording.sourcesOf(entry);
  const order = sources.map(({ number }) => number);
  const [warnings, notes] = ["Warning", "Note"].map((kind) =>
    remarkList(wording.remarksOn(entry, work).filter(([label]) => label === kind)),
  );
  const body = (wording.isCheck(entry) ? verdictList : summaryNode)(entry, order, onPoint);
  return [warnings, body, notes, quotations(sources, onPoint)].filter(Boolean);
}

function remarkList(remarks) {
  const items = remarks.map(([label, said]) =>
    element("li", { className: label.toLowerCase() }, element("strong", {}, `${label}: `), said),
  );
  return items.length && element("ul", { className: "remarks" }, ...items);
}

function verdictList({ evidence }, order, onPoint) {
  const items = evidence.map((item) => {
    const className = `verdict ${item.follows === false ? "failed" : ""}`;
    const verdict = element("strong", { className }, wording.verdictOn(item));
    return element("li", {}, verdict, element("p", { dir: "auto" }, sentence(item, order, onPoint)));
  });
  return element("ol", { className: "prose verdicts" }, ...items);
}

function quotations(sources, onPoint) {
  const items = sources.map((source, at) => {
    const place = `${at + 1}. ${wording.placeOf(source)}`;
    const lead = onPoint ? button(place, () => point(null, [source], onPoint)) : place;
    return element("li", {}, lead, element("blockquote", { dir: "auto" }, source.text));
  });
  const fold = element("summary", {}, `Quotations (${items.length})`);
  return items.length && element("details", {}, fold, element("ol", {}, ...items));
}

function copyButton(entry, work) {
  const tell = () => {
    for (const node of [own, $("state")]) say(node, "Copied");
    setTimeout(() => say(own, "Copy"), COPIED_MS);
  };
  const own = button("Copy", () => copy(entry, work).then(tell, showProblem));
  return own;
}
