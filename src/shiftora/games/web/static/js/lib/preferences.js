// What the player chose last: the difficulties, the mode, what the board shows, and the open game.

import { load, save } from "./storage.js";

const DEFAULTS = {
  difficulty: "medium",
  cascadeInPuzzle: false,
  cascadeInEmptyGrid: true,
  candidates: false,
  timer: true,
  game: null,
  scramble: "10",
};
// Earlier releases showed candidates, and stored that choice only once it had been changed.
const IMPLIED = { candidates: true };

let chosen = {}; // for a browser that refuses storage

export function preferences() {
  const stored = load("sudoku");
  return { ...DEFAULTS, ...(stored ? { ...IMPLIED, ...stored } : chosen) };
}

export function prefer(choices) {
  chosen = { ...preferences(), ...choices };
  save("sudoku", chosen);
}
