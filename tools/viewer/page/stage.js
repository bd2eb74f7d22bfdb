// Draws the latest picture where the camera now has it, so a move shows before its frame arrives.

import { camera, isLine, pixelAt, resize, rowAspect } from "./camera.js";
import { byId } from "./dom.js";
import { drawHexagons } from "./hexagons.js";
import { on, state } from "./state.js";

const leastScaleForHexagons = 4;
const leastScaleForLines = 14;

export const canvas = byId("canvas", HTMLCanvasElement);
const context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
/** @type {Picture | null} */
let shown = null;
let isDue = false;

/**
 * @param {DOMRect} place
 * @param {ImageBitmap} image
 */
function drawCellBorders({ left, top, width, height }, image) {
  context.beginPath();
  for (let column = 0; column <= image.width; ++column)
    context.rect(Math.round(left + (column * width) / image.width), top, 1, height);
  for (let row = 0; row <= image.height; ++row)
    context.rect(left, Math.round(top + (row * height) / image.height), width, 1);
  context.fillStyle = "#88888855";
  context.fill();
}

function draw() {
  isDue = false;
  context.clearRect(0, 0, canvas.width, canvas.height);
  if (!shown || shown.subject !== state.subject?.name) return;
  const { image, shrink } = shown;
  const isHexagonal = state.subject.hexagonal;
  if (isHexagonal && shrink === 1 && camera.scale >= leastScaleForHexagons)
    return drawHexagons(context, shown);
  const density = canvas.width / camera.width;
  const [left, top] = pixelAt(shown.left, shown.top);
  const sampleWidth = shrink * camera.scale * density;
  // A history that has ended fills the stage.
  const rowHeight = Math.max(camera.scale, 1, state.status?.stopped ? camera.height / image.height : 0);
  const sampleHeight = isLine() ? rowHeight * density : sampleWidth * rowAspect();
  const place = new DOMRect(
    Math.round(left * density),
    isLine() ? 0 : Math.round(top * density),
    image.width * sampleWidth,
    image.height * sampleHeight,
  );
  context.imageSmoothingEnabled = sampleWidth < 2 && !Number.isInteger(sampleWidth);
  context.drawImage(image, place.left, place.top, place.width, place.height);
  if (shrink === 1 && camera.scale >= leastScaleForLines && !isHexagonal) drawCellBorders(place, image);
}

function redraw() {
  if (!isDue) requestAnimationFrame(draw);
  isDue = true;
}

/** @param {Picture | null} picture */
export function display(picture) {
  shown?.image.close();
  shown = picture;
  redraw();
}

new ResizeObserver(() => {
  const { width, height } = canvas.getBoundingClientRect();
  if (width === 0 || height === 0) return;
  const density = Math.min(devicePixelRatio, 2);
  Object.assign(canvas, { width: Math.round(width * density), height: Math.round(height * density) });
  resize(width, height);
  draw();
}).observe(canvas);

on("camera", redraw);
on("sight", redraw);
