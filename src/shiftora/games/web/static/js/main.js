// Shows the view that the address names: #tiles, #sudoku[/GAME], #chain[/tiles|/sudoku] or #check.

import { showChain } from "./chain/view.js";
import "./check.js";
import { NO_ANSWER, serverBack } from "./lib/api.js";
import { $, focusHeading, markCurrent, reword } from "./lib/dom.js";
import "./lib/taps.js";
import { showSudoku } from "./practice/sudoku.js";
import { showTiles } from "./practice/tiles.js";

const BACK = "The server is back, so you can try that again.";
const VIEWS = new Map([
  ["tiles", showTiles],
  ["sudoku", showSudoku],
  ["chain", showChain],
  ["check", null],
]);

function route() {
  const [asked, ...rest] = location.hash.slice(1).split("/");
  const name = VIEWS.has(asked) ? asked : "tiles";
  const focused = document.activeElement;
  if ($(`#${name}-view`).hidden) scrollTo(0, 0);
  for (const view of VIEWS.keys()) {
    $(`#${view}-view`).hidden = view !== name;
    markCurrent($(`[data-view=${view}]`), view === name);
  }
  if (focused.closest(".view")?.hidden) focusHeading($(`#${name}-view`));
  document.title = `${$(`[data-view=${name}]`).textContent} · Shiftora`;
  VIEWS.get(name)?.(...rest);
}

// A dialog gives the focus back to the control that opened it, which may have gone since.
addEventListener(
  "close",
  () => {
    const stranded = !document.activeElement.closest("header, main, dialog[open]");
    if (stranded) focusHeading($("main"));
  },
  { capture: true },
);
serverBack.on(() => {
  for (const notice of document.querySelectorAll(".notice[role=status]")) {
    const text = notice.firstChild?.textContent;
    if (text?.includes(NO_ANSWER)) reword(notice, text.replace(NO_ANSWER, BACK), "warn");
  }
});
addEventListener("hashchange", () => {
  $("dialog[open]")?.close(); // it belongs to the view that Back has left
  route();
});
route();
