// Each module sets up its own part of the page as it loads.

import "./keys.js";
import "./parameters.js";
import "./saves.js";
import { byId, onClick, setText } from "./dom.js";
import { follow } from "./frames.js";
import { showGallery } from "./gallery.js";
import { report } from "./server.js";
import { describeRun, on, recall, remember, state } from "./state.js";
import { openTab } from "./tabs.js";

/** @param {string | undefined} theme With none, the system's. */
function useTheme(theme) {
  document.documentElement.dataset.theme = theme ?? "";
}

onClick("theme", () => {
  const isDark = state.settings.theme
    ? state.settings.theme === "dark"
    : matchMedia("(prefers-color-scheme: dark)").matches;
  remember({ theme: isDark ? "light" : "dark" });
  useTheme(state.settings.theme);
});

for (const dialog of document.querySelectorAll("dialog"))
  dialog.querySelector(".close")?.addEventListener("click", () => dialog.close());

on("program", () => {
  const { run } = state;
  if (!run) return;
  document.title = `${run.name} · gcac`;
  setText(byId("title"), run.name);
  setText(byId("summary"), run.summary);
  Object.assign(byId("backend"), {
    hidden: false,
    textContent: run.backend === "cuda" ? run.device : run.backend,
    title: run.device,
  });
});

async function start() {
  await recall();
  useTheme(state.settings.theme);
  openTab(state.settings.tab ?? "controls");
  await describeRun();
  await showGallery(!state.run);
  follow();
}

start().catch(report);
