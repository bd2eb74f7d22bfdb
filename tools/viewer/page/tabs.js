import { byId, onClick } from "./dom.js";
import { refreshPlots } from "./plots.js";
import { remember } from "./state.js";

const names = ["controls", "rule"];

/** @param {string} tab */
export function openTab(tab) {
  remember({ tab });
  for (const name of names) {
    byId(name).hidden = name !== tab;
    Object.assign(byId(`tab-${name}`), {
      ariaSelected: String(name === tab),
      tabIndex: name === tab ? 0 : -1,
    });
  }
  refreshPlots();
}

for (const name of names) {
  onClick(`tab-${name}`, () => openTab(name));
  byId(`tab-${name}`).addEventListener("keydown", (event) => {
    const other = names.find((candidate) => candidate !== name);
    if (!other || !["ArrowLeft", "ArrowRight"].includes(event.key)) return;
    event.preventDefault();
    openTab(other);
    byId(`tab-${other}`).focus();
  });
}
