// The wallet's Sudoku on chain. A digit, an undo, a redo or a jump opens its review.

import { hintGiver } from "../boards/hints.js";
import { movesCard } from "../boards/moves.js";
import { askForPuzzle } from "../boards/puzzle-dialog.js";
import { plainCells, sudokuBoard } from "../boards/sudoku.js";
import { get } from "../lib/api.js";
import { $, enable, offer, say } from "../lib/dom.js";
import { newestOnly } from "../lib/flow.js";
import { sentence } from "../lib/words.js";
import { wallet } from "../wallet/session.js";
import { openReview } from "./review.js";
import { scanning } from "./scans.js";

const root = $("#chain-sudoku-grid");
const card = $("#chain-moves");
const notice = $("#chain-notice");
const board = sudokuBoard(root, $("#chain-sudoku-keypad"), place);
const goTo = (position) => openReview({ kind: "goto", position });
const [undo, redo] = [$("#chain-undo"), $("#chain-redo")];
const showMoves = movesCard(card, "This round", goTo);
// The contract cannot erase one digit: a wrong one is typed over.
const remedy = (hint) => hint.digit && offer(board, "Review it", () => place(hint));
const hints = hintGiver(board, notice, remedy, goTo);
let state = null;

const isSamePosition = (one, other) => one?.round === other?.round && one?.board === other?.board;

function read(what) {
  const asked = state;
  const ask = (query) => get(`/chain/accounts/${wallet.account}/sudoku/${what}${query}`);
  return scanning(ask, notice, () => state === asked);
}

const followTimeline = newestOnly(
  ({ placements, position }) => {
    card.hidden = false;
    showMoves(placements, position);
    enable(undo, state.active && position > 0);
    enable(redo, state.active && position < placements.length);
  },
  (error) => say(notice, error.message, "bad"),
);

function place({ row, column, digit }) {
  openReview({ kind: "place", row, column, digit });
}

function startWith({ givens, flaw }, closeIfWanted) {
  if (flaw) throw new Error(sentence(`This puzzle is not worth its gas: ${flaw}`));
  if (closeIfWanted()) openReview({ kind: "start", givens });
}

export const chainSudoku = {
  name: "sudoku",
  prompt: "Choose a cell, then a digit, to review the move.",
  onKey: board.onKey,
  start: () => askForPuzzle({ practice: false }, startWith),
  show(next) {
    const another = next?.givens !== state?.givens;
    if (!isSamePosition(next, state)) hints.forget();
    state = next;
    const started = Boolean(state?.round);
    root.inert = !started;
    const standing = { solved: started && state.solved, playable: started && state.active };
    board.show(started ? plainCells(state) : plainCells(), standing);
    if (another) board.selectFirstEmpty();
    if (!started) card.hidden = true;
    if (!started) for (const step of [undo, redo]) enable(step, false);
    followTimeline(started ? read("timeline") : null);
  },
  async hint() {
    const asked = state;
    const hint = await read("hint");
    if (isSamePosition(asked, state)) hints.give(hint);
  },
};

undo.addEventListener("click", () => openReview({ kind: "undo" }));
redo.addEventListener("click", () => openReview({ kind: "redo" }));
