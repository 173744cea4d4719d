// What the player chose last: the difficulty, the mode, whether candidates show, and the open game.

import { load, save } from "./storage.js";

const DEFAULTS = {
  difficulty: "medium",
  cascadeInPuzzle: false,
  cascadeInEmptyGrid: true,
  candidates: true,
  game: null,
};

export const preferences = () => ({ ...DEFAULTS, ...load("sudoku") });

export const prefer = (choices) => save("sudoku", { ...load("sudoku"), ...choices });
