// The mouse, fingers and dropped files on the stage.

import { brushDiameter, isBrush, paintTo, pickValue, stamp } from "./brush.js";
import { camera, pan, zoom } from "./camera.js";
import { byId } from "./dom.js";
import { propose } from "./editor.js";
import { probe } from "./probe.js";
import { report } from "./server.js";
import { canvas } from "./stage.js";
import { on } from "./state.js";

const stage = byId("stage");
const cursor = byId("cursor");

/** @type {Map<number, [number, number]>} Where each that is down was last. */
const pointers = new Map();
/** @type {{erases: boolean} | null} */
let stroke = null;
/** @type {[number, number] | null} */
let hover = null;

/**
 * @param {MouseEvent} event
 * @returns {[number, number]}
 */
function pixelOf(event) {
  const { left, top } = canvas.getBoundingClientRect();
  return [event.clientX - left, event.clientY - top];
}

/** Without the mouse, a stage that has the keyboard's focus points at its middle. */
export function point() {
  /** @type {[number, number] | null} */
  const pixel = hover ?? (canvas.matches(":focus-visible") ? [camera.width / 2, camera.height / 2] : null);
  probe(pixel);
  cursor.hidden = !pixel || (hover !== null && !isBrush());
  const size = `${isBrush() ? brushDiameter() : 0}px`;
  if (pixel)
    Object.assign(cursor.style, { left: `${pixel[0]}px`, top: `${pixel[1]}px`, width: size, height: size });
}

/**
 * @param {[number, number]} from
 * @param {[number, number]} to
 * @param {[number, number]} other The finger that stayed.
 */
function pinch(from, to, other) {
  const span = (/** @type {[number, number]} */ [x, y]) => Math.hypot(x - other[0], y - other[1]) || 1;
  pan((from[0] - to[0]) / 2, (from[1] - to[1]) / 2);
  zoom(span(to) / span(from), (to[0] + other[0]) / 2, (to[1] + other[1]) / 2, false);
}

canvas.addEventListener("pointerdown", (event) => {
  hover = pixelOf(event);
  point();
  if (isBrush() && event.altKey) return void pickValue(hover).catch(report);
  canvas.setPointerCapture(event.pointerId);
  pointers.set(event.pointerId, hover);
  stroke =
    isBrush() && pointers.size === 1 && event.button !== 1
      ? { erases: event.button === 2 || event.shiftKey }
      : null;
  if (stroke) paintTo(hover, { begins: true, ...stroke });
});

canvas.addEventListener("pointermove", (event) => {
  hover = pixelOf(event);
  point();
  const last = pointers.get(event.pointerId);
  if (!last) return;
  pointers.set(event.pointerId, hover);
  const other = [...pointers].find(([id]) => id !== event.pointerId)?.[1];
  if (stroke) paintTo(hover, { begins: false, ...stroke });
  else if (other) pinch(last, hover, other);
  else pan(last[0] - hover[0], last[1] - hover[1]);
});

canvas.addEventListener("lostpointercapture", (event) => pointers.delete(event.pointerId));
canvas.addEventListener("pointerleave", () => {
  hover = null;
  point();
});
canvas.addEventListener("contextmenu", (event) => isBrush() && event.preventDefault());
canvas.addEventListener("focus", point);
canvas.addEventListener("blur", point);
on("camera", point);

canvas.addEventListener(
  "wheel",
  (event) => {
    event.preventDefault();
    // A touchpad's pinch comes as a wheel with Ctrl, in much smaller steps.
    const pixels =
      event.deltaY * (event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : 32) * (event.ctrlKey ? 4 : 1);
    zoom(2 ** (-pixels / 240), ...pixelOf(event));
  },
  { passive: false },
);

// A file that misses the stage must not replace the page.
document.addEventListener("dragover", (event) => {
  if (!event.dataTransfer?.types.includes("Files")) return;
  event.preventDefault();
  stage.classList.add("dropping");
});
document.addEventListener("dragleave", () => stage.classList.remove("dropping"));
document.addEventListener("drop", async (event) => {
  stage.classList.remove("dropping");
  const file = event.dataTransfer?.files[0];
  if (!file) return;
  event.preventDefault();
  if (byId("player").hidden) return;
  if (/\.rule$/i.test(file.name)) propose(await file.text());
  else stamp(file, event.target === canvas ? pixelOf(event) : [camera.width / 2, camera.height / 2]);
});
