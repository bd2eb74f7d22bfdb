// Asks for frames, each when the last has come. So a slow page or link gets fewer, and never stale ones.

import { cellsInSight } from "./camera.js";
import { byId, setText } from "./dom.js";
import { latestOnly, reasonOf, request } from "./server.js";
import { display } from "./stage.js";
import { announce, describeRun, on, state } from "./state.js";

// Frames come uncompressed, unless so many in a row take this long to arrive.
const slowMilliseconds = 40;
const slowFramesToCompress = 5;

let slowFrames = 0;
let sight = "";
let sights = 0;
let received = 0;
let displayed = 0;

const nextPaint = () => new Promise(requestAnimationFrame);

function sightNow() {
  const { range } = state.settings;
  const fixed = range && !state.subject?.isView ? { low: range[0], high: range[1], fixed: 1 } : {};
  return { subject: state.subject?.name ?? "", ...cellsInSight(), ...fixed };
}

/**
 * @param {Status} status
 * @param {string} subject
 * @param {Blob} png
 */
async function decode(status, subject, png) {
  const number = ++received;
  const picture = status.picture ? { ...status.picture, subject, image: await createImageBitmap(png) } : null;
  if (number < displayed) return picture?.image.close();
  displayed = number;
  display(picture);
}

/**
 * Returns when the frame has come. Its picture may still be on its way to the stage.
 * @param {Status | null} last With it, the frame waits for a change.
 */
async function fetchFrame(last) {
  const query = sightNow();
  const asked = sights;
  const easing = last?.range && !last.paused ? { low: last.range[0], high: last.range[1] } : {};
  const compress = slowFrames >= slowFramesToCompress ? 1 : 0;
  const response = await request("frame", { ...easing, ...query, compress, after: last?.revision });
  const start = performance.now();
  const bytes = new Uint8Array(await response.arrayBuffer());
  if (!compress) slowFrames = performance.now() - start > slowMilliseconds ? slowFrames + 1 : 0;
  // The camera moved while this waited, and has asked for its own.
  if (last && asked !== sights) return null;
  const end = bytes.indexOf(10);
  /** @type {Status} */
  const status = JSON.parse(new TextDecoder().decode(bytes.subarray(0, end)));
  if (status.revision < (state.status?.revision ?? 0)) return null;
  state.status = status;
  if (status.edition > (state.run?.edition ?? 0)) describeRun().catch(() => {});
  announce("status");
  return { decoded: decode(status, query.subject, new Blob([bytes.subarray(end + 1)])) };
}

// Its failure is the same as the next of follow(), which shows it.
const refresh = latestOnly(async () => {
  await fetchFrame(null).catch(() => {});
  await nextPaint();
});

function lookAgain() {
  const now = JSON.stringify(sightNow());
  if (now === sight || !state.run) return;
  sight = now;
  ++sights;
  refresh();
}

export async function follow() {
  const problem = byId("problem");
  /** @type {Promise<void> | undefined} */
  let decoding;
  for (;;) {
    // A page that is out of sight is not painted, and so asks for nothing.
    if (document.hidden || byId("player").hidden) await nextPaint();
    else
      try {
        const frame = await fetchFrame(state.status);
        await decoding;
        decoding = frame?.decoded;
      } catch (failure) {
        decoding = undefined;
        state.status = null;
        problem.hidden = false;
        setText(problem, `${reasonOf(failure)} The rule and the picture as shown can still be saved.`);
        await new Promise((resolve) => setTimeout(resolve, 1000));
      }
  }
}

on("camera", lookAgain);
on("sight", lookAgain);
