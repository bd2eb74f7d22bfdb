// A hexagon is the points that are nearest to its cell's centre.

import { camera, pointAt } from "./camera.js";

const outside = -1;
const onEdge = 1 << 30;
const leastScaleForEdges = 14;

/**
 * The cell at a point, and roughly how far inside its hexagon that lies, in cells.
 * @param {number} x
 * @param {number} y
 * @returns {[column: number, row: number, depth: number]}
 */
export function hexagonAt(x, y) {
  const above = Math.floor(y - 0.5);
  const indent = 0.5 * (above & 1);
  const [upper, lower] = [Math.floor(x - indent), Math.floor(x - 0.5 + indent)];
  const [upperSide, lowerSide] = [x - indent - upper - 0.5, x - 1 + indent - lower];
  const toUpper = upperSide ** 2 + 0.75 * (y - above - 0.5) ** 2;
  const toLower = lowerSide ** 2 + 0.75 * (y - above - 1.5) ** 2;
  const isUpper = toUpper < toLower;
  const depth = Math.min(Math.abs(toUpper - toLower) / 2, 0.5 - Math.abs(isUpper ? upperSide : lowerSide));
  return [isUpper ? upper : lower, isUpper ? above : above + 1, depth];
}

// Which sample each pixel shows. That changes only with the camera.
let layout = { key: "", samples: new Int32Array(), pixels: new ImageData(1, 1) };

/**
 * @param {Picture} picture
 * @param {HTMLCanvasElement} canvas
 */
function samplesOfPixels({ image, left, top }, { width, height }) {
  const samples = new Int32Array(width * height);
  const [from, to] = [pointAt(0, 0), pointAt(camera.width, camera.height)];
  const [across, down] = [(to[0] - from[0]) / width, (to[1] - from[1]) / height];
  const edge = camera.scale >= leastScaleForEdges ? 0.6 * across : 0;
  const [columns, rows] = [image.width, image.height];
  for (let y = 0, pixel = 0; y < height; ++y)
    for (let x = 0; x < width; ++x, ++pixel) {
      const cell = hexagonAt(from[0] + (x + 0.5) * across, from[1] + (y + 0.5) * down);
      const column = cell[0] - left;
      const row = cell[1] - top;
      const exists = column >= 0 && column < columns && row >= 0 && row < rows;
      samples[pixel] = exists ? (row * columns + column) | (cell[2] < edge ? onEdge : 0) : outside;
    }
  return samples;
}

/**
 * @param {CanvasRenderingContext2D} context
 * @param {Picture} picture With a sample for each cell.
 */
export function drawHexagons(context, picture) {
  const { image, left, top } = picture;
  const { width, height } = context.canvas;
  const key = [camera.x, camera.y, camera.scale, width, height, left, top, image.width, image.height].join();
  if (key !== layout.key)
    layout = { key, samples: samplesOfPixels(picture, context.canvas), pixels: new ImageData(width, height) };
  const reader = new OffscreenCanvas(image.width, image.height).getContext("2d", {
    willReadFrequently: true,
  });
  if (!reader) return;
  reader.drawImage(image, 0, 0);
  const colors = new Uint32Array(reader.getImageData(0, 0, image.width, image.height).data.buffer);
  const pixels = new Uint32Array(layout.pixels.data.buffer);
  const { samples } = layout;
  for (let pixel = 0; pixel < pixels.length; ++pixel) {
    const sample = samples[pixel] ?? outside;
    const color = sample === outside ? 0 : (colors[sample & ~onEdge] ?? 0);
    // An edge is halfway to grey.
    pixels[pixel] = sample >= onEdge ? ((color >>> 1) & 0x7f7f7f) + 0xff404040 : color;
  }
  context.putImageData(layout.pixels, 0, 0);
}
