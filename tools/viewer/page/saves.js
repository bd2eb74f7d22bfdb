// The Save menu. Files go to the browser's downloads.

import { isLine } from "./camera.js";
import { byId, element, notify, onClick, setText } from "./dom.js";
import { ruleText, runningText } from "./editor.js";
import { get, report, request } from "./server.js";
import { canvas } from "./stage.js";
import { fieldUnderPointer, on, slice, state } from "./state.js";

const menu = byId("saves");

/**
 * @param {Blob} content
 * @param {string} name
 */
function download(content, name) {
  const href = URL.createObjectURL(content);
  element("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

/** @param {string} extension */
const nameWith = (extension) => `${state.run?.name}-${state.status?.generation ?? "last"}.${extension}`;

/**
 * @param {string} path
 * @param {import("./server.js").Query} [query]
 */
async function save(path, query) {
  const response = await request(path, query);
  download(await response.blob(), response.headers.get("Content-Disposition")?.split('"')[1] ?? path);
}

/** @param {string} text */
function saveRule(text) {
  const { run } = state;
  if (run) download(new Blob([text]), text === runningText() ? run.savedName : `${run.name}-draft.rule`);
}

async function saveCheckpoint() {
  await save("checkpoint.npz");
  if (!state.run?.isEdited) return;
  saveRule(runningText());
  notify(`The checkpoint resumes only with the edited rule, so ${state.run.savedName} is saved too.`);
}

async function copyCommand() {
  /** @type {{command: string, isTouched: boolean, needsRule: boolean}} */
  const { command, isTouched, needsRule } = await get("command");
  // A frame in a notebook may be denied the clipboard.
  const notes = [
    await navigator.clipboard.writeText(command).then(
      () => "It is on the clipboard.",
      () => "Select it to copy it.",
    ),
  ];
  if (needsRule) notes.push("Save the rule first.");
  if (isTouched)
    notes.push(
      "It runs from the start, without what was changed or painted on the way. A checkpoint keeps that.",
    );
  setText(byId("command"), command);
  setText(byId("command-note"), notes.join(" "));
  byId("command-dialog", HTMLDialogElement).showModal();
}

/** @type {Record<string, () => unknown>} */
const actions = {
  "save-picture": () =>
    save("picture.png", {
      subject: state.subject?.name,
      z: slice(),
      low: state.settings.range?.[0],
      high: state.settings.range?.[1],
    }),
  "save-screen": () => canvas.toBlob((png) => png && download(png, nameWith("png"))),
  "save-csv": () => save("observations.csv"),
  "save-pattern": () => save("pattern.rle", { field: fieldUnderPointer()?.name }),
  "save-checkpoint": saveCheckpoint,
  "save-rule": () => saveRule(ruleText()),
  "copy-command": copyCommand,
};

for (const [id, action] of Object.entries(actions))
  onClick(id, () => {
    menu.hidePopover();
    Promise.resolve(action()).catch(report);
  });

on("sight", () => {
  // A line's history is only in the picture that is shown.
  byId("save-picture").hidden = isLine();
  byId("save-pattern").hidden = !fieldUnderPointer()?.fitsPattern;
});
