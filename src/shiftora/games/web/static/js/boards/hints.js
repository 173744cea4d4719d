// A Sudoku hint in two steps: first where to look, and then the digit.

import { offer, reveal, say } from "../lib/dom.js";
import { count } from "../lib/words.js";

/**
 * `remedy(hint)` gives the button that acts on the hint's cell, if there is one. `goTo(position)`
 * takes moves back. Asking for the same hint again gives its second step, until `forget`.
 */
export function hintGiver(board, notice, remedy, goTo) {
  let lastGiven = null;

  function give(hint) {
    const isFirstStep = hint.clue && JSON.stringify(hint) !== lastGiven;
    lastGiven = JSON.stringify(hint);
    if (isFirstStep) {
      const more = offer(board, "Show the digit", () => give(hint));
      say(notice, hint.clue, "warn", more);
    } else {
      const undo = `Undo ${count(hint.moves_back, "move")}`;
      const back = hint.moves_back > 0 && offer(board, undo, () => goTo(hint.position));
      say(notice, hint.text, "warn", hint.row && remedy(hint), back);
    }
    reveal(notice); // a long one may end below the screen
    board.point(hint.cells, !isFirstStep && hint.row && hint);
  }

  function forget() {
    lastGiven = null;
    board.stopPointing();
  }

  return { give, forget };
}
