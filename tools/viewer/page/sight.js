// The controls of what is shown: the subject, the slice, the zoom, and the meaning of the colours.

import { camera, fit, zoom } from "./camera.js";
import { byId, element, onClick, setText } from "./dom.js";
import { withPoint } from "./inputs.js";
import { brief, digitsFor } from "./numbers.js";
import { announce, on, remember, show, slice, state } from "./state.js";

const subjects = byId("subject", HTMLSelectElement);
const slices = [byId("slice", HTMLInputElement), byId("slice-number", HTMLInputElement)];
const ends = [byId("scale-low", HTMLInputElement), byId("scale-high", HTMLInputElement)];
const automatic = byId("scale-auto", HTMLInputElement);

/** @param {string} subject */
function choose(subject) {
  remember({ subject, range: undefined });
  show(subject);
}

export function showNext() {
  const next = subjects.options[(subjects.selectedIndex + 1) % subjects.length];
  if (next) choose(next.value);
}

/** @param {number} z */
export function cutAt(z) {
  if (!Number.isInteger(z)) return;
  remember({ slice: z });
  announce("sight");
}

/** @param {Interval | undefined} range */
function fixRange(range) {
  remember({ range });
  announce("sight");
}

function showRange() {
  const range = state.status?.range;
  byId("scale").hidden = !range;
  byId("legend").hidden = Boolean(range);
  if (!range) return;
  const digits = Math.max(digitsFor(Math.max(...range.map(Math.abs)), (range[1] - range[0]) / 10 || 1), 3);
  ends.forEach((end, n) => {
    if (end !== document.activeElement) end.value = brief(range[n] ?? 0, digits);
  });
}

on("program", () => {
  /** @type {(label: string, members?: Subject[]) => HTMLElement[]} */
  const group = (label, members = []) =>
    members.length
      ? [element("optgroup", { label }, ...members.map(({ name, title }) => new Option(title, name)))]
      : [];
  subjects.replaceChildren(...group("Views", state.run?.views), ...group("Fields", state.run?.fields));
  subjects.value = state.subject?.name ?? "";
  byId("scale-bar").style.background = `linear-gradient(to right, ${state.run?.scale})`;
});

on("sight", () => {
  const { subject, settings } = state;
  if (!subject) return;
  subjects.value = subject.name;
  automatic.checked = !settings.range;
  byId("slice-box").hidden = subject.rank < 3;
  for (const input of slices) {
    const isBounded = !subject.endless[2] || input.type === "range";
    Object.assign(
      input,
      { min: isBounded ? 0 : "", max: isBounded ? subject.extents[2] - 1 : "" },
      { value: slice() },
    );
  }
  const keys = subject.legend.map(({ name, color }) => {
    const swatch = element("i");
    swatch.style.background = color;
    return element("span", {}, swatch, name);
  });
  byId("legend").replaceChildren(...keys);
});

on("status", showRange);
on("camera", () =>
  setText(
    byId("zoom"),
    camera.scale >= 1 ? `${brief(camera.scale, 2)} px a cell` : `${brief(1 / camera.scale, 2)} cells a px`,
  ),
);

subjects.addEventListener("change", () => choose(subjects.value));
for (const input of slices) input.addEventListener("input", () => cutAt(input.valueAsNumber));
for (const end of ends)
  end.addEventListener("change", () => {
    const [low = NaN, high = NaN] = ends.map(({ value }) => Number(withPoint(value)));
    if (low < high && Number.isFinite(high - low)) fixRange([low, high]);
  });
automatic.addEventListener("change", () => fixRange(automatic.checked ? undefined : state.status?.range));
onClick("zoom-in", () => zoom(2));
onClick("zoom-out", () => zoom(0.5));
onClick("fit", fit);
