// The wallet's tiles on chain. Choosing a slide opens its review.

import { describeSlide, findSlide, tilesBoard, whyNoSlide } from "../boards/tiles.js";
import { get } from "../lib/api.js";
import { $, say } from "../lib/dom.js";
import { count } from "../lib/words.js";
import { openReview } from "./review.js";

const BLANK = { board: "000000000", slides: [] };

const root = $("#chain-tiles-board");
const notice = $("#chain-notice");
const board = tilesBoard(root, slide);
let state = null;

function slide(choice) {
  if (!state?.active) return;
  const found = findSlide(state.slides, choice);
  if (found) openReview({ kind: "slide", cell: found.cell });
  else say(notice, whyNoSlide(choice));
}

export const chainTiles = {
  name: "tiles",
  prompt: "Choose a tile to review its slide.",
  onKey: board.onKey,
  start: () => openReview({ kind: "reset" }),
  show(next) {
    state = next;
    root.inert = !state?.round;
    board.show(state ?? BLANK);
  },
  async hint() {
    const asked = state;
    const { cells } = await get(`/tiles/${asked.board}/solution`);
    if (asked.board !== state?.board) return;
    const next = describeSlide(asked.board, findSlide(asked.slides, { cell: cells[0] }));
    board.point(cells[0]);
    say(notice, `Slide ${next}. The goal is ${count(cells.length, "move")} away.`, "warn");
  },
};
