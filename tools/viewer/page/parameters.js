// A row of controls for each parameter.

import { byId, element } from "./dom.js";
import { valueBox, withPoint } from "./inputs.js";
import { latestOnly, post, reasonOf } from "./server.js";
import { describeRun, on, state } from "./state.js";

/** @type {Map<string, (parameter: Parameter) => void>} Each brings a row up to date. */
const rows = new Map();

/** @param {Parameter} parameter */
function sliderFor({ name, type, range: [low, high], effect }) {
  if (type.choices.length || effect === "size" || high - low > Number.MAX_SAFE_INTEGER) return null;
  const step = type.kind === "whole" ? 1 : Number(`1e${Math.floor(Math.log10((high - low) / 200))}`);
  return element("input", {
    type: "range",
    min: String(low),
    max: String(high),
    step: String(step),
    ariaLabel: name,
  });
}

/** @param {Parameter} parameter */
function rowFor(parameter) {
  const { name, label, type, effect } = parameter;
  const refusal = element("p", { className: "refusal", role: "alert", hidden: true });
  const slider = sliderFor(parameter);
  let sending = 0;
  let isTyping = false;
  const send = latestOnly(async (/** @type {string} */ value) => {
    const reason = await post("parameter", { name, value }).then(() => "", reasonOf);
    Object.assign(refusal, { hidden: !reason, textContent: reason });
  });
  /** @param {string} value */
  const take = async (value) => {
    isTyping = false;
    ++sending;
    await send(value);
    // That shows the value which holds, if this one was refused.
    if (--sending === 0) describeRun().catch(() => {});
  };
  const { box, show } = valueBox(type, (value) => take(withPoint(value)));
  box.id = `parameter-${name}`;
  box.addEventListener("input", () => {
    isTyping = true;
  });
  box.addEventListener("blur", () => {
    isTyping = false;
  });
  slider?.addEventListener("input", () => {
    show(slider.value);
    take(slider.value);
  });
  rows.set(name, ({ value }) => {
    if (sending > 0 || isTyping) return;
    show(value);
    if (slider && !slider.matches(":active")) slider.value = value;
  });
  const caption = element("label", { htmlFor: box.id }, element("code", {}, name));
  if (effect === "start")
    caption.append(
      element("span", { className: "tag", title: "Only the first state depends on it" }, "on reset"),
    );
  if (label) caption.append(element("small", {}, label));
  return element("div", { className: "parameter" }, caption, box, slider ?? "", refusal);
}

on("program", () => {
  const all = state.run?.parameters ?? [];
  const others = all.filter(({ effect }) => effect !== "size");
  rows.clear();
  byId("parameters").replaceChildren(...others.map(rowFor));
  byId("parameter-section").hidden = others.length === 0;
  byId("sizes").replaceChildren(...all.filter(({ effect }) => effect === "size").map(rowFor));
});

on("run", () => {
  const all = state.run?.parameters ?? [];
  for (const parameter of all) rows.get(parameter.name)?.(parameter);
  byId("resize").hidden = !all.some(({ pending }) => pending);
});
