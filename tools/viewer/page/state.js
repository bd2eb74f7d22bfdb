// What the parts of the page share, and how they hear of its changes.

import { get, latestOnly, post, request } from "./server.js";

export const state = {
  hasGallery: false,
  /** @type {Run | null} */
  run: null,
  /** @type {Status | null} */
  status: null,
  /** @type {Subject | null} */
  subject: null,
  /** @type {Settings} */
  settings: {},
};

/**
 * "program" is another text, "run" any new description, and "sight" another subject, slice or colour range.
 * @typedef {"program" | "run" | "status" | "sight" | "camera"} Change
 */

const changes = new EventTarget();

/**
 * @param {Change} change
 * @param {() => unknown} listener
 */
export const on = (change, listener) => changes.addEventListener(change, listener);

/** @param {Change} change */
export const announce = (change) => changes.dispatchEvent(new Event(change));

// If the server has gone, so has all that they would restore.
const storeSettings = latestOnly(async () => {
  await post("settings", {}, JSON.stringify(state.settings)).catch(() => {});
  await new Promise((resolve) => setTimeout(resolve, 100));
});

/** @param {Settings} changed */
export function remember(changed) {
  Object.assign(state.settings, changed);
  storeSettings();
}

export async function recall() {
  state.settings = JSON.parse(await (await request("settings")).text()) ?? {};
}

/** @param {string | undefined} name Of a view or a field. With none, the first. */
export function show(name) {
  const subjects = state.run ? [...state.run.views, ...state.run.fields] : [];
  state.subject = subjects.find((subject) => subject.name === name) ?? subjects[0] ?? null;
  announce("sight");
}

export const describeRun = latestOnly(async () => {
  /** @type {{hasGallery: boolean, run: Run | null}} */
  const { hasGallery, run } = await get("run");
  const isNewProgram = run?.programs !== state.run?.programs;
  Object.assign(state, { hasGallery, run });
  const owner = run ? `${run.name} ${run.fields[0]?.extents}` : undefined;
  if (owner !== state.settings.owner)
    remember({
      owner,
      subject: undefined,
      aim: undefined,
      brush: undefined,
      slice: run?.slice ?? undefined,
      range: run?.range ?? undefined,
    });
  show(state.settings.subject);
  if (isNewProgram) announce("program");
  announce("run");
});

/** The field that the pointer reads: the one that is shown, or under a view the first that has rows. */
export function fieldUnderPointer() {
  const { run, subject } = state;
  return run?.fields.find((field) => (subject?.isView ? field.rank > 1 : field.name === subject?.name));
}

/** The z that is shown. */
export function slice() {
  const field = fieldUnderPointer();
  if (!field || field.rank < 3) return 0;
  const z = state.settings.slice ?? Math.floor(field.extents[2] / 2);
  return field.endless[2] ? z : Math.min(Math.max(z, 0), field.extents[2] - 1);
}
