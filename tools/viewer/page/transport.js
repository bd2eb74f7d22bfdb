// Play, pause, step, reset and speed; and what each frame says of the run.

import { byId, notify, onClick, setText } from "./dom.js";
import { brief, clamp, grouped } from "./numbers.js";
import { command, latestOnly } from "./server.js";
import { on, remember, state } from "./state.js";

// Steps a frame. The slider's last place is beyond them all.
const speeds = [
  1 / 32,
  1 / 16,
  1 / 8,
  1 / 4,
  1 / 2,
  ...[1, 10, 100, 1e3, 1e4, 1e5].flatMap((power) => [power, 2 * power, 5 * power]),
  1e6,
];

const slider = byId("speed", HTMLInputElement);
const seed = byId("seed", HTMLInputElement);
let isSendingSpeed = false;

/** @param {number} speed */
function speedText(speed) {
  if (speed === 0) return "full speed";
  return speed < 1 ? `1 in ${brief(1 / speed)} frames` : `${grouped(speed)} a frame`;
}

const sendSpeed = latestOnly(async (/** @type {number | undefined} */ steps) => {
  isSendingSpeed = true;
  await command("speed", steps ? { steps } : { unlimited: 1 });
  isSendingSpeed = false;
});

/** @param {number} places */
export function changeSpeed(places) {
  slider.value = String(clamp(slider.valueAsNumber + places, 0, speeds.length));
  sendSpeed(speeds[slider.valueAsNumber]);
}

// So that two quick presses undo each other, whenever their frames come.
let isPaused = true;
let presses = 0;

/** @param {"play" | "pause" | "step"} path */
async function press(path) {
  isPaused = path !== "play";
  ++presses;
  await command(path);
  --presses;
}

export const togglePlay = () => press(isPaused ? "play" : "pause");
export const stepOnce = () => press("step");
export const reset = () => command("reset");
export const reseed = () => command("reset", { seed: 1 + Math.floor(Math.random() * 999_999) });

/** @param {Status} status */
function rateText({ stopped, paused, rate }) {
  if (stopped) return "stopped by the rule";
  if (paused || rate === 0) return paused ? "paused" : "";
  const cells = state.run?.cells ?? 0;
  return `${brief(rate)} steps/s${cells ? ` · ${brief(rate * cells)} cells/s` : ""}`;
}

on("status", () => {
  const { status, settings } = state;
  if (!status) return;
  if (presses === 0) isPaused = status.paused;
  const action = status.paused ? "Play" : "Pause";
  if (byId("play").ariaLabel !== action)
    byId("play-icon", SVGUseElement).setAttribute("href", `#i-${action.toLowerCase()}`);
  byId("play").ariaLabel = action;
  setText(byId("generation"), grouped(status.generation));
  setText(byId("rate"), rateText(status));
  slider.ariaValueText = speedText(status.speed);
  setText(byId("speed-text"), speedText(status.speed));
  const place = status.speed === 0 ? speeds.length : speeds.findLastIndex((speed) => speed <= status.speed);
  if (!isSendingSpeed && !slider.matches(":active")) slider.value = String(place);
  const problem = status.problem || status.pictureProblem || "";
  byId("problem").hidden = !problem;
  setText(byId("problem"), problem);
  for (const [number, text] of status.messages.filter(([number]) => number > (settings.heard ?? 0))) {
    notify(text);
    remember({ heard: number });
  }
});

on("run", () => {
  if (seed !== document.activeElement) seed.value = state.run?.seed ?? "";
});

slider.max = String(speeds.length);
slider.addEventListener("input", () => changeSpeed(0));
seed.addEventListener("change", () => command("reset", { seed: seed.value.trim() }));
onClick("play", togglePlay);
onClick("step", stepOnce);
onClick("reset", reset);
onClick("resize", reset);
onClick("reseed", reseed);
