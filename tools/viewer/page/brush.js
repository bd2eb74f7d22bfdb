// Painting a field, and putting a pattern or an image into it.

import { camera } from "./camera.js";
import { byId, element, notify, onClick, setText } from "./dom.js";
import { valueBox, withPoint } from "./inputs.js";
import { clamp } from "./numbers.js";
import { cellAt, valuesAt } from "./probe.js";
import { command, latestOnly, post, report } from "./server.js";
import { canvas } from "./stage.js";
import { on, remember, state } from "./state.js";

const mostBytes = 16 << 20;
const mostWaitingPoints = 6;
// A key makes it wider still.
const sliderWidths = 64;

const fields = byId("brush-field", HTMLSelectElement);
const widths = byId("brush-width", HTMLInputElement);
const chooser = byId("stamp-file", HTMLInputElement);

/** @type {{cell: Cell, begins: boolean, erases: boolean}[]} */
let waiting = [];
/** @type {Cell} */
let reached = [0, 0, 0];

export const isBrush = () => state.settings.isBrush ?? false;

/** @param {Field} field */
function brushFor({ name, type, initial, extents }) {
  const value = type.choices.find((choice) => choice !== initial) ?? (Number(initial) === 1 ? "0" : "1");
  const side = Math.max(extents[0], extents[1]);
  const width = type.kind === "real" ? side / 20 : side > 512 ? side / 100 : 1;
  return { field: name, value, width: clamp(Math.round(width), 1, 32) };
}

/** At first it paints the field that is shown. Under a view that is a wall, if there is one, or else the last. */
function current() {
  const all = state.run?.fields ?? [];
  const { brush } = state.settings;
  const chosen = all.find(({ name }) => name === brush?.field);
  if (brush && chosen) return { field: chosen, brush };
  const planes = all.filter(({ rank }) => rank > 1);
  const field =
    all.find(({ name }) => name === state.subject?.name) ??
    planes.find(({ isScenery, type }) => isScenery && type.kind === "truth") ??
    planes.at(-1) ??
    all[0];
  return field && { field, brush: brushFor(field) };
}

/** @param {Partial<NonNullable<Settings["brush"]>>} changes */
function adjust(changes) {
  const now = current();
  if (now) remember({ brush: { ...now.brush, ...changes } });
}

function showWidth() {
  const width = current()?.brush.width ?? 1;
  Object.assign(widths, {
    max: Math.max(width, sliderWidths),
    value: width,
    ariaValueText: `${width} cells`,
  });
  setText(byId("brush-cells"), String(width));
}

function showBrush() {
  byId("tool-brush").ariaPressed = String(isBrush());
  byId("tool-move").ariaPressed = String(!isBrush());
  byId("brush").hidden = !isBrush();
  canvas.classList.toggle("painting", isBrush());
  const now = current();
  if (!now) return;
  const { field, brush } = now;
  fields.replaceChildren(...(state.run?.fields ?? []).map(({ name, title }) => new Option(title, name)));
  fields.value = field.name;
  const { box, show } = valueBox(
    { ...field.type, kind: field.type.choices.length ? "state" : field.type.kind },
    (value) => adjust({ value: field.length === 1 ? withPoint(value) : value }),
  );
  show(brush.value);
  byId("brush-value").replaceChildren(element("label", {}, "with", box));
  showWidth();
}

/** @param {boolean} isTaken */
export function takeBrush(isTaken) {
  remember({ isBrush: isTaken });
  showBrush();
}

/** @param {number} width */
function setWidth(width) {
  adjust({ width: clamp(width, 1, state.run?.widestBrush ?? 1) });
  showWidth();
}

/** @param {number} factor */
export function widen(factor) {
  setWidth((factor > 1 ? Math.ceil : Math.floor)((current()?.brush.width ?? 1) * factor));
}

/** In pixels. */
export function brushDiameter() {
  const now = current();
  return now && state.subject
    ? (now.brush.width * camera.scale * state.subject.extents[0]) / now.field.extents[0]
    : 0;
}

const sendStrokes = latestOnly(async () => {
  for (let point = waiting.shift(); point; point = waiting.shift()) {
    const brush = current()?.brush;
    const { cell, begins, erases } = point;
    const isNear =
      Math.max(Math.abs(cell[0] - reached[0]), Math.abs(cell[1] - reached[1])) <=
      (state.run?.longestStroke ?? 0);
    const from = !begins && isNear ? reached : cell;
    reached = cell;
    await post("paint", { ...brush, value: erases ? undefined : brush?.value, from, to: cell }).catch(
      (failure) => {
        waiting = [];
        report(failure);
      },
    );
  }
});

/**
 * @param {[number, number]} pixel
 * @returns {[Field, Cell] | undefined}
 */
function target(pixel) {
  const field = current()?.field;
  const cell = field && cellAt(field, pixel);
  if (field && !cell)
    notify(`This picture does not lie as ${field.title} does. Show that field to change it.`, true);
  return field && cell ? [field, cell] : undefined;
}

/**
 * @param {[number, number]} pixel
 * @param {{begins: boolean, erases: boolean}} how Unless it begins a stroke, it draws a line from the last.
 */
export function paintTo(pixel, how) {
  const cell = target(pixel)?.[1];
  if (!cell) return;
  // Where the server cannot keep up, the line cuts corners.
  if (waiting.length > mostWaitingPoints && !how.begins && !waiting.at(-1)?.begins) waiting.pop();
  waiting.push({ cell, ...how });
  sendStrokes();
}

/** @param {[number, number]} pixel */
export async function pickValue(pixel) {
  const place = target(pixel);
  const value = place && (await valuesAt(...place)).find(({ name }) => name === place[0].name);
  if (value) adjust({ value: value.elements.join() });
  showBrush();
}

/**
 * The server reads PNG, and the browser all else.
 * @param {File} file
 */
async function asPng(file) {
  const image = element("img", { src: URL.createObjectURL(file) });
  await image.decode().finally(() => URL.revokeObjectURL(image.src));
  const share = Math.min(2048 / Math.max(image.width, image.height), 1);
  const copy = new OffscreenCanvas(Math.ceil(image.width * share), Math.ceil(image.height * share));
  copy.getContext("2d")?.drawImage(image, 0, 0, copy.width, copy.height);
  return new File([await copy.convertToBlob()], `${file.name}.png`);
}

/**
 * @param {File} file
 * @param {[number, number]} pixel
 */
export async function stamp(file, pixel) {
  const place = target(pixel);
  if (!place) return;
  const sent =
    file.type.startsWith("image/") && !/\.(png|p[bgp]m|rle)$/i.test(file.name)
      ? await asPng(file).catch(() => null)
      : file;
  if (!sent) return notify(`${file.name} is no image that this browser reads.`, true);
  if (sent.size > mostBytes)
    return notify(`${file.name} is larger than 16 MiB. Start from it with --input.`, true);
  await command("drop", { field: place[0].name, at: place[1], name: sent.name }, sent);
}

on("program", showBrush);
on("sight", () => current()?.field.name !== fields.value && showBrush());
fields.addEventListener("change", () => {
  const field = state.run?.fields[fields.selectedIndex];
  if (field) remember({ brush: brushFor(field) });
  showBrush();
});
widths.addEventListener("input", () => setWidth(widths.valueAsNumber));
chooser.addEventListener("change", () => {
  for (const file of chooser.files ?? []) stamp(file, [camera.width / 2, camera.height / 2]);
  chooser.value = "";
});
onClick("tool-brush", () => takeBrush(true));
onClick("tool-move", () => takeBrush(false));
onClick("stamp", () => chooser.click());
onClick("clear", () => command("clear", { field: current()?.field.name }));
