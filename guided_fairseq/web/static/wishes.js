// The form with the question, and its two folds: the options, and a summary to check.

import { $, say } from "./element.js";
import { settingsOf } from "./wording.js";

const FIELDS = ["focus", "words", "bullets", "keywords", "avoid", "strength"];
const FOLDS = { more: "fields", checking: "check" }; // each button's

export class WishesForm {
  #model = { takes_guidance: true, strength: 0.5 }; // until it has loaded

  constructor() {
    for (const [id, fold] of Object.entries(FOLDS)) {
      $(id).onclick = () => this.unfold($(fold).hidden ? id : null);
    }
  }

  set model(model) {
    this.#model = model;
    for (const field of document.querySelectorAll(".steers")) field.hidden = !model.takes_guidance;
    if (model.writer) $("strength-field").hidden = true; // a chat model has no such thing
    say($("writer"), model.writer ? `${model.name} writes, and gets your text at ${model.writer}.` : "");
  }

  // The others close.
  unfold(wanted) {
    const hadFocus = Object.keys(FOLDS).find((id) => $(FOLDS[id]).contains(document.activeElement));
    for (const [id, fold] of Object.entries(FOLDS)) {
      $(fold).hidden = id !== wanted;
      $(id).setAttribute("aria-expanded", id === wanted);
    }
    if (hadFocus && hadFocus !== wanted) $(hadFocus).focus();
  }

  // `work.wishes` holds what was typed in each field that was touched.
  fill(work) {
    const untouched = { strength: this.#model.strength };
    for (const name of FIELDS) $(name).value = work.wishes[name] ?? untouched[name] ?? "";
    $("claims").value = work.claims ?? "";
    this.describe(work);
  }

  // What is folded away must not steer the answer unseen.
  describe(work) {
    const request = this.request(work);
    const settings = settingsOf(request).join(" · ");
    say($("more"), settings ? `Options: ${settings}` : "Length, bullets and more");
    say($("go"), request.focus ? "Ask" : "Summarize");
    say($("strength-value"), $("strength").valueAsNumber.toFixed(2));
  }

  // Shows the first field that is wrong, with the browser's own words for it.
  validate() {
    if (!$("ask").checkValidity()) this.unfold("more");
    return $("ask").reportValidity();
  }

  // Only what differs from the defaults. The server splits lists, as the command does.
  request({ wishes, highlight }) {
    const { focus, words, bullets, keywords, avoid, strength } = wishes;
    const asked = { focus: focus?.trim(), words: +words, bullets: +bullets, avoid: avoid?.trim() };
    if (this.#model.takes_guidance) {
      Object.assign(asked, { keywords: keywords?.trim(), highlight: highlight[0] && highlight });
    }
    const request = Object.fromEntries(Object.entries(asked).filter(([, value]) => value));
    const isOwn = Number(strength ?? this.#model.strength) === this.#model.strength;
    const hasOne = this.#model.takes_guidance && !this.#model.writer;
    return isOwn || !hasOne ? request : { ...request, strength: +strength };
  }
}
