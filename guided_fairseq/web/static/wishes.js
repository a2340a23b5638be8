// The form of guidance.

import { $, say } from "./element.js";
import { settingsOf } from "./wording.js";

const FIELDS = ["focus", "words", "keywords", "avoid", "strength"];

export class WishesForm {
  #model = { takes_guidance: true, strength: 0.5 }; // until it has loaded

  set model(model) {
    this.#model = model;
    for (const field of document.querySelectorAll(".steers")) field.hidden = !model.takes_guidance;
    if (model.writer) $("strength").parentElement.hidden = true; // a chat model has no such thing
  }

  // `wishes` holds what was typed in each field that was touched.
  fill(wishes) {
    const untouched = { strength: this.#model.strength };
    for (const name of FIELDS) $(name).value = wishes[name] ?? untouched[name] ?? "";
    this.describe(wishes);
  }

  // What is folded away must not steer the summary unseen.
  describe(wishes) {
    const settings = settingsOf(this.request({ wishes, highlight: [] })).join(" · ");
    const offer = this.#model.takes_guidance ? "Length, keywords" : "Length";
    const text = settings || `${offer} and words to avoid`;
    say($("more-text"), text[0].toUpperCase() + text.slice(1));
    say($("strength-value"), $("strength").valueAsNumber.toFixed(2));
  }

  get mistake() {
    return $("words").validity.valid ? null : "The length is a whole number from 1 to 2,000.";
  }

  // Only what differs from the defaults. The server splits lists, as the command does.
  request({ wishes, highlight }) {
    const { focus, words, keywords, avoid, strength } = wishes;
    const asked = { focus: focus?.trim(), words: Number(words), avoid: avoid?.trim() };
    if (this.#model.takes_guidance) {
      Object.assign(asked, { keywords: keywords?.trim(), highlight: highlight[0] && highlight });
    }
    const request = Object.fromEntries(Object.entries(asked).filter(([, value]) => value));
    const isOwn = Number(strength ?? this.#model.strength) === this.#model.strength;
    const hasOne = this.#model.takes_guidance && !this.#model.writer;
    return isOwn || !hasOne ? request : { ...request, strength: +strength };
  }
}
