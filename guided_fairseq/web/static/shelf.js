// The row of documents above the page, and the dialog in which several can be chosen.

import { $, button, counted, element } from "./element.js";
import { showProblem } from "./problems.js";
import { forget, labels } from "./store.js";

// An id starts with the time at which it was made.
const inOrder = () => [...labels.values()].sort((one, other) => (one.id < other.id ? -1 : 1));
const chosen = () => [...$("choices").querySelectorAll(":checked")].map(({ value }) => value);

export class Shelf {
  #onOpen;
  #drawn;

  constructor({ onOpen, onTogether }) {
    this.#onOpen = onOpen;
    $("manage").onclick = () => this.#offer();
    $("choices").onchange = allowActions;
    $("together").onclick = () => {
      $("library").close();
      onTogether(chosen());
    };
    $("remove").onclick = () =>
      remove(`Remove ${counted(chosen().length, "document")} with all answers?`, chosen());
    $("forget").onclick = () => remove("Remove all documents and answers from this browser?");
  }

  draw(currentId) {
    const shown = inOrder().map(({ id, name }) => [id, name, id === currentId]);
    if (this.#drawn === (this.#drawn = JSON.stringify(shown))) return;
    const hadFocus = $("shelf").contains(document.activeElement);
    const items = shown.map(([id, name, isCurrent]) => {
      const own = button(name, () => this.#onOpen(id), { dir: "auto", title: name });
      if (isCurrent) own.setAttribute("aria-current", "true");
      return element("li", {}, own);
    });
    $("shelf").replaceChildren(...items);
    const current = $("shelf").querySelector("[aria-current]");
    current?.scrollIntoView({ block: "nearest", inline: "nearest" });
    if (hadFocus) current?.focus();
  }

  #offer() {
    const items = inOrder().map(({ id, name }) => {
      const box = element("input", { type: "checkbox", value: id });
      return element("li", {}, element("label", {}, box, element("span", { dir: "auto" }, name)));
    });
    $("choices").replaceChildren(...items);
    allowActions();
    $("library").showModal();
  }
}

function allowActions() {
  const ids = chosen();
  $("together").disabled = ids.length < 2 || !ids.every((id) => labels.get(id)?.isSingle);
  $("remove").disabled = !ids.length;
}

function remove(question, ids) {
  if (!confirm(question)) return;
  $("library").close();
  forget(ids).catch(showProblem);
}
