// The cell under the pointer, and its values.

import { pointAt } from "./camera.js";
import { byId, setText } from "./dom.js";
import { hexagonAt } from "./hexagons.js";
import { shortened } from "./numbers.js";
import { get, latestOnly } from "./server.js";
import { fieldUnderPointer, on, slice, state } from "./state.js";

const mostElements = 9;

/** @type {[number, number] | null} */
let pointer = null;

/**
 * The cell of a field at a pixel. A picture of another size, as a view may be, is taken to cover the field's grid.
 * @param {Field} field
 * @param {[number, number]} pixel
 * @returns {Cell | null}
 */
export function cellAt(field, [left, top]) {
  const { subject } = state;
  if (!subject || (field.rank === 1) !== (subject.rank === 1)) return null;
  const point = pointAt(left, top);
  const x = (point[0] * field.extents[0]) / subject.extents[0];
  const y = field.rank === 1 ? 0 : (point[1] * field.extents[1]) / subject.extents[1];
  const [column, row] = field.hexagonal ? hexagonAt(x, y) : [Math.floor(x), Math.floor(y)];
  return [column, row, field.rank === 3 ? slice() : 0];
}

/**
 * @param {Field} field
 * @param {Cell} cell
 * @returns {Promise<CellValue[]>} Those of its grid; none outside it.
 */
export const valuesAt = (field, cell) => get("cell", { field: field.name, at: cell });

/** @param {CellValue} value */
function valueText({ title, elements }) {
  const shown = elements.slice(0, mostElements).map(shortened).join(", ");
  return elements.length === 1
    ? `${title} ${shown}`
    : `${title} [${shown}${elements.length > mostElements ? ", …" : ""}]`;
}

const read = latestOnly(async () => {
  const field = fieldUnderPointer();
  const cell = field && pointer && cellAt(field, pointer);
  const values = field && cell ? await valuesAt(field, cell).catch(() => []) : [];
  const place = `(${cell?.slice(0, field?.rank).join(", ")})`;
  setText(byId("probe"), values.length ? [place, ...values.map(valueText)].join("  ") : "");
  await new Promise((resolve) => setTimeout(resolve, 50));
});

/** @param {[number, number] | null} pixel */
export function probe(pixel) {
  pointer = pixel;
  read();
}

on("status", () => pointer && read());
