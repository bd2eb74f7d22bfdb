// Which cells the stage shows. Cell (i, j) covers the points from (i, j) to (i + 1, j + 1), but for the odd rows of a
// hexagonal grid, which lie half a cell to the right. A line's history is drawn from the top, and pans only sideways.

import { clamp } from "./numbers.js";
import { announce, on, remember, slice, state } from "./state.js";

const mostScale = 96;
const patternScale = 8;
const margin = 12;
const farthest = 2 ** 51;
// More would not reach 30 frames a second.
const mostSamples = 1.2e6;
const mostSide = 4000;
// A grid of so few cells is fetched whole, so that a pan uncovers nothing.
const fewCells = 1 << 18;
const historyRows = 1024;

/** @type {Pick<Subject, "extents" | "endless">} */
const nothing = { extents: [1, 1, 1], endless: [false, false, false] };

export const camera = { x: 0, y: 0, scale: 1, width: 1, height: 1 };
/** @type {Aim | null} */
let goal = null;
let framed = "";

export const isLine = () => state.subject?.rank === 1;
export const rowAspect = () => (state.subject?.hexagonal ? Math.sqrt(0.75) : 1);
const isEndless = () => state.subject?.endless.includes(true) ?? false;

/**
 * @param {number} left
 * @param {number} top
 * @returns {[number, number]}
 */
export function pointAt(left, top, /** @type {Aim} */ aim = camera) {
  return [
    aim.x + (left - camera.width / 2) / aim.scale,
    aim.y + (top - camera.height / 2) / (aim.scale * rowAspect()),
  ];
}

/**
 * @param {number} x
 * @param {number} y
 * @returns {[number, number]}
 */
export function pixelAt(x, y) {
  return [
    camera.width / 2 + (x - camera.x) * camera.scale,
    camera.height / 2 + (y - camera.y) * camera.scale * rowAspect(),
  ];
}

/** Around all of a bounded axis, and the pattern along an endless one. @returns {[Interval, Interval]} */
function content() {
  const { extents, endless } = state.subject ?? nothing;
  const pattern = state.status?.pattern;
  const isEmpty = !pattern || pattern.low[0] === pattern.high[0];
  /** @type {(axis: 0 | 1) => Interval} */
  const along = (axis) =>
    endless[axis] && !isEmpty ? [pattern.low[axis], pattern.high[axis]] : [0, extents[axis]];
  return [along(0), along(1)];
}

/** @returns {Aim} */
function fitted() {
  const [[left, right], [top, bottom]] = content();
  const across = (camera.width - 2 * margin) / (right - left);
  const down = isLine() ? Infinity : (camera.height - 2 * margin) / ((bottom - top) * rowAspect());
  let scale = Math.max(Math.min(across, down, mostScale), 1 / farthest);
  // A pattern needs room to grow.
  if (isEndless()) scale = Math.min(2 ** Math.floor(Math.log2(scale / 1.2)), state.run?.zoom ?? patternScale);
  else scale = Math.min(scale, state.run?.zoom ?? Infinity);
  // Cells look even at a whole number of pixels.
  const even = Math.floor(scale * devicePixelRatio) / devicePixelRatio;
  return { x: (left + right) / 2, y: (top + bottom) / 2, scale: even > 0.85 * scale ? even : scale };
}

/** @param {Aim} aim @returns {Aim} */
function confined({ x, y, scale }) {
  const { extents, endless } = state.subject ?? nothing;
  /** @type {(at: number, axis: 0 | 1) => number} */
  const within = (at, axis) => (endless[axis] ? clamp(at, -farthest, farthest) : clamp(at, 0, extents[axis]));
  return { x: within(x, 0), y: within(y, 1), scale };
}

function glide() {
  if (!goal) return;
  const distance =
    Math.hypot(goal.x - camera.x, goal.y - camera.y) * goal.scale +
    500 * Math.abs(Math.log(goal.scale / camera.scale));
  const share = distance < 1 ? 1 : 0.3;
  // Even steps in the size of a pixel keep the point under the pointer where it is.
  if (share === 1) Object.assign(camera, goal);
  else
    Object.assign(camera, {
      x: camera.x + share * (goal.x - camera.x),
      y: camera.y + share * (goal.y - camera.y),
      scale: 1 / ((1 - share) / camera.scale + share / goal.scale),
    });
  if (share === 1) goal = null;
  else requestAnimationFrame(glide);
  announce("camera");
}

/**
 * @param {Aim} aim
 * @param {boolean} glides
 */
function moveTo(aim, glides) {
  const wasGliding = goal !== null;
  goal = glides && !matchMedia("(prefers-reduced-motion: reduce)").matches ? aim : null;
  if (goal && !wasGliding) requestAnimationFrame(glide);
  if (goal) return;
  Object.assign(camera, aim);
  announce("camera");
}

/**
 * @param {Aim} aim
 * @param {boolean} glides
 */
function hold(aim, glides) {
  const held = confined(aim);
  remember({ aim: held });
  moveTo(held, glides);
}

export function fit() {
  remember({ aim: undefined });
  moveTo(fitted(), true);
}

/** @param {number} factor About the pixel (left, top). */
export function zoom(factor, left = camera.width / 2, top = camera.height / 2, glides = true) {
  const from = goal ?? camera;
  const least = isEndless() ? mostSide / farthest : Math.min(fitted().scale / 2, 1);
  const scale = clamp(from.scale * factor, least, mostScale);
  const [x, y] = pointAt(left, top, from);
  const kept = from.scale / scale;
  hold({ x: x + (from.x - x) * kept, y: y + (from.y - y) * kept, scale }, glides);
}

/**
 * @param {number} right In pixels.
 * @param {number} down
 */
export function pan(right, down, glides = false) {
  const { x, y, scale } = goal ?? camera;
  hold({ x: x + right / scale, y: y + down / (scale * rowAspect()), scale }, glides);
}

/**
 * @param {number} width
 * @param {number} height
 */
export function resize(width, height) {
  Object.assign(camera, { width, height });
  moveTo(state.settings.aim ?? fitted(), false);
}

/** The part of a frame's query that says which cells it shows. */
export function cellsInSight() {
  const { extents, endless } = state.subject ?? nothing;
  const corners = [pointAt(0, 0), pointAt(camera.width, camera.height)];
  const isWhole =
    !isEndless() && !isLine() && extents[0] * extents[1] <= fewCells && Math.max(...extents) <= mostSide;
  /** @type {(axis: 0 | 1) => Interval} */
  const along = (axis) => {
    const [low = 0, high = 1] = corners.map((corner) => corner[axis]);
    if (isWhole) return [0, extents[axis]];
    if (endless[axis]) return [Math.floor(low) - 1, Math.ceil(high) + 1];
    return [clamp(Math.floor(low) - 1, 0, extents[axis] - 1), clamp(Math.ceil(high) + 1, 1, extents[axis])];
  };
  const [left, right] = along(0);
  const [top, bottom] = isLine() ? [0, 1] : along(1);
  const [across, down] = [right - left, bottom - top];
  const affordable = Math.max(Math.sqrt((across * down) / mostSamples), Math.max(across, down) / mostSide);
  // Up to a quarter more samples than pixels, along each axis.
  const shrink = Math.max(Math.ceil(0.8 / camera.scale), Math.ceil(affordable), 1);
  const rows = clamp(Math.floor(camera.height / Math.max(camera.scale, 1)), 1, historyRows);
  return { from: [left, top, slice()], to: [right, isLine() ? rows * shrink : bottom, 0], shrink };
}

on("sight", () => {
  const { subject, settings } = state;
  const size = `${settings.owner} ${subject?.extents}`;
  if (size === framed) return;
  // Another size has other coordinates. The first is that of the aim which a reload brings.
  if (framed) remember({ aim: undefined });
  framed = size;
  moveTo(settings.aim ?? fitted(), false);
});

// An endless plane's pattern is kept in sight, with as few moves as that takes.
on("status", () => {
  if (state.settings.aim || goal || !isEndless()) return;
  const [[left, right], [top, bottom]] = content();
  const [from, to] = [pixelAt(left, top), pixelAt(right, bottom)];
  const leaves = from[0] < 0 || to[0] > camera.width || (!isLine() && (from[1] < 0 || to[1] > camera.height));
  const aim = fitted();
  const isFar =
    Math.hypot(aim.x - camera.x, aim.y - camera.y) * aim.scale > camera.width ||
    state.status?.generation === 0;
  if (leaves || aim.scale > 3 * camera.scale) moveTo(aim, !isFar);
});
