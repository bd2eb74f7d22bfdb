// Every path is relative, and so carries the URL's token.

import { byId, notify } from "./dom.js";

// A change may wait for a long step, or for a compiler. After so long the page says so.
const patienceMilliseconds = 400;
let unanswered = 0;

/** @typedef {Record<string, string | number | number[] | undefined>} Query */

/** What the server would not do. Any other failure means that it cannot be reached. */
export class Refusal extends Error {
  /**
   * @param {string} message
   * @param {Mistake[]} mistakes
   */
  constructor(message, mistakes = []) {
    super(message);
    this.mistakes = mistakes;
  }
}

/**
 * @param {string} path
 * @param {Query} query
 * @param {RequestInit} [options]
 */
export async function request(path, query = {}, options = undefined) {
  const given = Object.entries(query).filter(([, value]) => value !== undefined);
  const search = new URLSearchParams(given.map(([name, value]) => [name, String(value)]));
  const response = await fetch(`${path}?${search}`, options);
  if (response.ok) return response;
  if (response.headers.get("Content-Type") !== "application/json")
    throw new Refusal(`${response.status} ${response.statusText}`);
  const { message, mistakes } = await response.json();
  throw new Refusal(message, mistakes);
}

/**
 * @param {string} path
 * @param {Query} [query]
 */
export const get = async (path, query) => (await request(path, query)).json();

/**
 * @param {string} path
 * @param {Query} [query]
 * @param {BodyInit} [body]
 */
export async function post(path, query, body) {
  const timer = setTimeout(() => byId("waiting").removeAttribute("hidden"), patienceMilliseconds);
  ++unanswered;
  try {
    return await (await request(path, query, { method: "POST", body })).json();
  } finally {
    clearTimeout(timer);
    if (--unanswered === 0) byId("waiting").hidden = true;
  }
}

/** @param {unknown} failure */
export const reasonOf = (failure) =>
  failure instanceof Refusal ? failure.message : "gcac cannot be reached.";

/** @param {unknown} failure */
export const report = (failure) => notify(reasonOf(failure), true);

/**
 * Posts, and shows a failure.
 * @param {string} path
 * @param {Query} [query]
 * @param {BodyInit} [body]
 */
export const command = (path, query, body) => post(path, query, body).catch(report);

/**
 * Runs one call at a time. Of those that come meanwhile only the last is made, so a slow link falls no further behind.
 * @template {unknown[]} Arguments
 * @param {(...values: Arguments) => Promise<unknown>} work
 * @returns {(...values: Arguments) => Promise<void>}
 */
export function latestOnly(work) {
  /** @type {Arguments | undefined} */
  let waiting;
  /** @type {Promise<void> | undefined} */
  let running;
  const drain = async () => {
    try {
      while (waiting) {
        const values = waiting;
        waiting = undefined;
        await work(...values);
      }
    } finally {
      running = undefined;
    }
  };
  return (...values) => {
    waiting = values;
    running ??= drain();
    return running;
  };
}
