import { element } from "./dom.js";

/**
 * The box for a value of a type. It deals in text as -p takes it, so that no digit of 64 bits is lost.
 * @param {ValueType} type
 * @param {(value: string) => unknown} take
 */
export function valueBox({ kind, choices }, take) {
  const typed = element("input", { type: kind === "truth" ? "checkbox" : "text", spellcheck: false });
  const listed = element("select", {}, ...choices.map((choice) => new Option(choice)));
  const box = kind === "state" ? listed : typed;
  const tick = kind === "truth" ? typed : null;
  box.addEventListener("change", () => take(tick ? String(tick.checked) : box.value.trim()));
  /** @param {string} value */
  const show = (value) => {
    if (tick) tick.checked = value === "true";
    else box.value = value;
  };
  return { box, show };
}

/**
 * Takes a decimal comma. With three digits after it, it might divide thousands, and is left to be refused.
 * @param {string} text
 */
export const withPoint = (text) => (/^[+-]?[1-9]\d{0,2},\d{3}$/.test(text) ? text : text.replace(",", "."));
