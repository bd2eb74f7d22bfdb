// The shipped rules, and the change between them and the player.

import { byId, element, onClick } from "./dom.js";
import { get, post, report } from "./server.js";
import { describeRun, on, state } from "./state.js";

const cards = byId("cards");

/** @param {{name: string, summary: string}} rule */
function cardFor({ name, summary }) {
  const card = element(
    "button",
    { type: "button", className: "card" },
    element("img", { src: `thumbnails/${name}.webp`, alt: "", loading: "lazy" }),
    element("code", {}, name),
    element("small", { className: "quiet" }, summary),
  );
  card.addEventListener("click", async () => {
    const hasEdits = state.run?.isEdited || state.settings.draft;
    if (
      hasEdits &&
      !confirm(`Open ${name}? Edits of ${state.run?.name} that you have not saved will be lost.`)
    )
      return;
    card.ariaBusy = "true";
    await post("open", { name })
      .then(describeRun)
      .then(() => showGallery(false))
      .catch(report);
    card.ariaBusy = "false";
  });
  return card;
}

/** @param {boolean} isShown */
export async function showGallery(isShown) {
  const hadFocus = byId("gallery").contains(document.activeElement);
  byId("gallery").hidden = !isShown;
  byId("player").hidden = byId("show-saves").hidden = isShown;
  byId("show-gallery").ariaPressed = String(isShown);
  if (hadFocus && !isShown) byId("canvas").focus();
  if (isShown && cards.childElementCount === 0) cards.replaceChildren(...(await get("gallery")).map(cardFor));
}

export function toggleGallery() {
  if (state.hasGallery && state.run) showGallery(Boolean(byId("gallery").hidden)).catch(report);
}

on("run", () => {
  byId("show-gallery").hidden = !state.hasGallery || !state.run;
});
onClick("show-gallery", toggleGallery);
