// The observations against the generation.

import { byId, element, setText, shape } from "./dom.js";
import { shortened, ticks } from "./numbers.js";
import { get, latestOnly } from "./server.js";
import { on, state } from "./state.js";

const [width, height] = [298, 104];
const [top, bottom, right] = [8, 87, 286];
const letterWidth = 6.4;
const millisecondsApart = 250;

/**
 * A constant lies in the middle.
 * @param {number[]} values
 * @returns {Interval}
 */
function rangeOf(values) {
  if (values.length === 0) return [0, 1];
  const [low, high] = [Math.min(...values), Math.max(...values)];
  const size = Math.max(Math.abs(low), Math.abs(high));
  const room = high - low > 1e-13 * size ? (high - low) / 20 : size / 10 || 1;
  return [low - room, high + room];
}

/**
 * @param {number[]} generations
 * @param {Plots["plots"][number]} plot NaN and the infinities come as null, and break the curve.
 */
function figureOf(generations, { name, latest, values }) {
  const [first = 0, last = 0] = [generations[0], generations.at(-1)];
  const end = Math.max(last, first + 1);
  const [low, high] = rangeOf(values.filter((value) => value !== null));
  const levels = ticks([low, high], 4);
  const left = 8 + letterWidth * Math.max(4, ...levels.map(({ text }) => text.length));
  const x = (/** @type {number} */ generation) =>
    (left + ((generation - first) / (end - first)) * (right - left)).toFixed(1);
  const y = (/** @type {number} */ value) =>
    (bottom - ((value - low) / (high - low)) * (bottom - top)).toFixed(1);
  const curve = values.map((value, n) => {
    if (value === null) return "";
    const point = `${x(generations[n] ?? 0)} ${y(value)}`;
    return (values[n - 1] ?? null) === null ? `M${point}h0` : `L${point}`;
  });
  const plot = shape(
    "svg",
    { viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": `${name} against the generation` },
    ...levels.flatMap(({ value, text }) => [
      shape("path", { class: "rule", d: `M${left} ${y(value)}H${right}` }),
      shape("text", { x: left - 5, y: y(value), dy: 3.5, "text-anchor": "end" }, text),
    ]),
    ...ticks([first, end], 5, 1).flatMap(({ value, text }) => [
      shape("path", { class: "axis", d: `M${x(value)} ${bottom}v3` }),
      shape("text", { x: x(value), y: height - 3, "text-anchor": "middle" }, text),
    ]),
    shape("path", { class: "axis", d: `M${left} ${top}V${bottom}H${right}` }),
    shape("path", { class: "curve", d: curve.join("") }),
  );
  return element(
    "figure",
    {},
    element("figcaption", {}, element("b", {}, name), element("span", { title: latest }, shortened(latest))),
    plot,
  );
}

async function draw() {
  /** @type {Plots} */
  const { generations, plots, columns } = await get("plots");
  byId("plot-section").hidden = plots.length === 0;
  byId("plots").replaceChildren(...plots.map((plot) => figureOf(generations, plot)));
  setText(byId("more-plots"), columns > plots.length ? `The CSV has ${columns - plots.length} more.` : "");
}

export const refreshPlots = latestOnly(async () => {
  if (!state.run || byId("controls").hidden) return;
  await draw().catch(() => {});
  await new Promise((resolve) => setTimeout(resolve, millisecondsApart));
});

on("status", refreshPlots);
