// The keyboard. One table both acts and explains.

import { isBrush, paintTo, takeBrush, widen } from "./brush.js";
import { camera, fit, pan, zoom } from "./camera.js";
import { byId, element, onClick } from "./dom.js";
import { focusEditor } from "./editor.js";
import { toggleGallery } from "./gallery.js";
import { point } from "./gestures.js";
import { cutAt, showNext } from "./sight.js";
import { canvas } from "./stage.js";
import { slice } from "./state.js";
import { changeSpeed, reseed, reset, stepOnce, togglePlay } from "./transport.js";

const dialog = byId("keys-dialog", HTMLDialogElement);
const stride = 80;

/** @param {KeyboardEvent} event */
function paintMiddle({ shiftKey }) {
  if (isBrush()) paintTo([camera.width / 2, camera.height / 2], { begins: true, erases: shiftKey });
}

/** @type {(right: number, down: number) => (event: KeyboardEvent) => void} */
const arrow = (right, down) => (event) => {
  const pixels = event.shiftKey ? Math.max(camera.scale, 1) : stride;
  pan(right * pixels, down * pixels, !event.shiftKey);
};

/** @type {[meaning: string, actions: Record<string, (event: KeyboardEvent) => unknown>][]} */
const table = [
  ["Play or pause", { " ": togglePlay }],
  ["One step", { n: stepOnce }],
  ["Faster, slower", { "+": () => changeSpeed(1), "-": () => changeSpeed(-1) }],
  ["Reset; with a new seed", { r: reset, s: reseed }],
  ["Zoom in, zoom out, show all", { i: () => zoom(2), o: () => zoom(0.5), f: fit }],
  [
    "Pan; with Shift, by one cell",
    { arrowleft: arrow(-1, 0), arrowright: arrow(1, 0), arrowup: arrow(0, -1), arrowdown: arrow(0, 1) },
  ],
  ["The next view or field", { v: showNext }],
  ["Another slice", { pageup: () => cutAt(slice() + 1), pagedown: () => cutAt(slice() - 1) }],
  [
    "Move, or paint. Shift erases, and Alt picks a value",
    { m: () => takeBrush(false), b: () => takeBrush(true) },
  ],
  ["A narrower or wider brush", { "[": () => widen(0.75), "]": () => widen(1.33) }],
  ["Paint in the middle of the picture", { enter: paintMiddle }],
  ["Edit the rule. Ctrl+Enter applies it, and Esc leaves it", { e: focusEditor }],
  ["The gallery", { g: toggleGallery }],
  ["These keys", { "?": () => dialog.showModal() }],
];
const actions = new Map(table.flatMap(([, row]) => Object.entries(row)));

/** @type {Record<string, string>} */
const keyNames = {
  " ": "Space",
  arrowleft: "←",
  arrowright: "→",
  arrowup: "↑",
  arrowdown: "↓",
  pageup: "PgUp",
  pagedown: "PgDn",
  enter: "Enter",
};

/**
 * Whether the control that has the focus needs this key itself.
 * @param {string} key
 */
function isTaken(key) {
  const focus = document.activeElement;
  if (focus === canvas || !focus) return false;
  if (focus.matches("textarea, select, input[type=text], input[type=number], dialog, dialog *")) return true;
  if (key === " ") return focus.matches("button:focus-visible, input[type=checkbox]");
  return key.length > 1 && focus.matches(key === "enter" ? "button" : "input, [role=tab], aside *");
}

document.addEventListener("keydown", (event) => {
  const key = event.key === "=" ? "+" : event.key.toLowerCase();
  const action = actions.get(key);
  const isShortcut =
    event.metaKey || ((event.ctrlKey || event.altKey) && !event.getModifierState("AltGraph"));
  if (!action || isShortcut || event.defaultPrevented || isTaken(key)) return;
  if (byId("player").hidden && !"g?".includes(key)) return;
  event.preventDefault();
  // A button that was last clicked would take the space bar's release.
  if (key === " ") canvas.focus({ preventScroll: true });
  action(event);
  point();
});

byId("keys").append(
  ...table.flatMap(([meaning, row]) => [
    element(
      "dt",
      {},
      ...Object.keys(row).flatMap((key) => [element("kbd", {}, keyNames[key] ?? key.toUpperCase()), " "]),
    ),
    element("dd", {}, meaning),
  ]),
);
onClick("show-keys", () => dialog.showModal());
