// The rule's text. It lives in the page and the server's memory, and in no file until it is saved.

import { byId, element, onClick, setText } from "./dom.js";
import { highlighted } from "./highlight.js";
import { post, Refusal, reasonOf, report, request } from "./server.js";
import { describeRun, on, remember, state } from "./state.js";
import { openTab } from "./tabs.js";

const area = byId("text", HTMLTextAreaElement);
const applyButton = byId("apply", HTMLButtonElement);
let running = "";
let isApplying = false;
/** @type {Mistake[]} */
let mistakes = [];

export const ruleText = () => area.value;
export const runningText = () => running;

function render() {
  const lines = highlighted(area.value);
  for (const { line, message } of mistakes.filter(({ file }) => file === state.run?.file)) {
    lines[line - 1]?.classList.add("mistaken");
    lines[line - 1]?.append(element("em", {}, message));
  }
  const sheet = document.createDocumentFragment();
  for (const line of lines) sheet.append(line);
  byId("highlight").replaceChildren(sheet);
  setText(byId("gutter"), lines.map((_, n) => n + 1).join("\n"));
  const isChanged = area.value !== running;
  applyButton.disabled = byId("revert", HTMLButtonElement).disabled = isApplying || !isChanged;
  const standing = state.run?.isEdited
    ? "Running your edit. No file has changed."
    : "Edit it, and apply with Ctrl+Enter.";
  setText(
    byId("rule-state"),
    isApplying ? "Compiling…" : isChanged ? "Not applied: the old rule runs on." : standing,
  );
}

/** @param {Mistake} mistake */
function goTo({ line, column }) {
  const start =
    area.value.split("\n", line - 1).reduce((length, text) => length + text.length + 1, 0) + column - 1;
  area.focus();
  area.setSelectionRange(start, start);
  byId("highlight").children[line - 1]?.scrollIntoView({ block: "nearest", inline: "start" });
}

/** @param {Mistake[]} found */
function showMistakes(found) {
  mistakes = found;
  const entries = found.map((mistake) => {
    const isHere = mistake.file === state.run?.file;
    const place =
      mistake.line === 0 ? "" : isHere ? `Line ${mistake.line}` : `${mistake.file}:${mistake.line}`;
    return element(
      "button",
      { type: "button", onclick: () => isHere && goTo(mistake) },
      element("b", {}, place),
      mistake.message,
    );
  });
  byId("mistakes").replaceChildren(...entries);
  render();
}

/**
 * A failure that has no list of mistakes may still begin with its place, as that of a `require` does.
 * @param {unknown} failure
 * @returns {Mistake[]}
 */
function mistakesOf(failure) {
  if (failure instanceof Refusal && failure.mistakes.length) return failure.mistakes;
  const reason = reasonOf(failure);
  const [, file = "", line = "0", message = reason] = /^(.*?):(\d+): error: (.*)/s.exec(reason) ?? [];
  return [{ file, line: Number(line), column: 1, message }];
}

function keepDraft() {
  const programs = state.run?.programs ?? 0;
  remember({ draft: area.value === running ? undefined : { programs, text: area.value } });
}

async function apply() {
  if (isApplying || area.value === running) return;
  isApplying = true;
  showMistakes([]);
  const found = await post("rule", {}, area.value)
    .then(describeRun)
    .then(() => [], mistakesOf);
  isApplying = false;
  showMistakes(found);
  if (found[0]?.file === state.run?.file && found[0]) goTo(found[0]);
}

/** @param {string} text Takes the editor's place, as one change that can be undone. */
export function propose(text) {
  openTab("rule");
  area.focus();
  area.select();
  document.execCommand("insertText", false, text);
}

export function focusEditor() {
  openTab("rule");
  area.focus();
}

/** @param {boolean} keepsText */
async function load(keepsText) {
  running = await (await request("rule")).text();
  const { draft } = state.settings;
  if (!keepsText) {
    area.value = draft && draft.programs === state.run?.programs ? draft.text : running;
    area.setSelectionRange(0, 0);
  }
  keepDraft();
  showMistakes([]);
}

// What was typed while an edit was compiled stays.
on("program", () => state.run && load(isApplying).catch(report));

area.addEventListener("input", () => {
  keepDraft();
  // The marks would stay behind as lines move. Their list stays until the next try.
  mistakes = [];
  render();
});

area.addEventListener("keydown", (event) => {
  if (event.key === "Escape") byId("canvas").focus();
  if (event.key !== "Enter" || event.isComposing) return;
  event.preventDefault();
  if (event.ctrlKey || event.metaKey) return void apply();
  const line = area.value.slice(0, area.selectionStart).split("\n").at(-1) ?? "";
  // Unlike a change of the value, this can be undone.
  document.execCommand("insertText", false, `\n${/^\s*/.exec(line)?.[0]}`);
});

onClick("apply", apply);
onClick("revert", () => {
  propose(running);
  showMistakes([]);
});
