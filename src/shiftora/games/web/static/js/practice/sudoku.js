// The practice Sudoku view: which game is open, and what can be done with a whole game.

import { askForPuzzle, generate } from "../boards/puzzle-dialog.js";
import { canCommit, commitGame } from "../chain/commit.js";
import { get } from "../lib/api.js";
import { $, button, enable, h, offer, reveal, say } from "../lib/dom.js";
import { poll } from "../lib/flow.js";
import { prefer, preferences } from "../lib/preferences.js";
import { watchUnder } from "../lib/storage.js";
import { sentence } from "../lib/words.js";
import { createGame, game, Overtaken, readGame, setGame, unlessOvertaken } from "./open-game.js";
import {
  board,
  draw,
  drawn,
  ELSEWHERE,
  hints,
  inThisGame,
  inTurn,
  notice,
  report,
} from "./play.js";
import { deleteGame, gameDeleted, listSavedGames, nameOf, progressOf } from "./saved-games.js";
import { forgetTime, isPaused, pauseChanged, setPaused, timeGame } from "./timer.js";

const FOLLOW_MS = 1000;

const view = $("#sudoku-view");
const CHOICES = { candidates: $("#sudoku-candidates"), timer: $("#sudoku-show-timer") };

const hasGivens = () => /[1-9]/.test(game?.givens ?? "");
const isTouched = () => game?.moves.length > 0 || game?.cells.some(({ notes }) => notes.length);

function drawSurroundings() {
  const filled = game?.cells.filter(({ digit }) => digit).length;
  timeGame(game);
  $("#sudoku-title").textContent = game?.deductions
    ? "Place a digit, watch it spread"
    : "One digit at a time";
  $("#sudoku-difficulty").textContent = game ? nameOf(game) : "";
  $("#sudoku-progress").textContent = game ? progressOf({ ...game, filled }) : "";
  $("#sudoku-cover").hidden = Boolean(game);
  $("#sudoku-paused").hidden = !isPaused();
  $("#sudoku-deduction").hidden = !game?.deductions;
  enable($("#sudoku-restart"), isTouched());
  enable($("#sudoku-copy"), hasGivens());
  enable($("#sudoku-commit"), game && !game.contradiction);
  for (const [name, box] of Object.entries(CHOICES)) box.checked = preferences()[name];
  listSavedGames(game?.id);
}

function show(next, waves) {
  setGame(next);
  timeGame(next);
  hints.forget();
  draw(waves);
}

function welcome() {
  if (game.state !== "Solved" || game.position) return report("Choose a cell, then a digit.");
  if (!game.givens.includes("0")) return report("This puzzle is already complete.", "good");
  const again = () => inThisGame(() => create({ givens: game.givens, deductions: false }));
  report("Solved by deductions alone.", "good", offer(board, "Play it without them", again));
}

function begin(opened, waves) {
  const another = opened.id !== game?.id;
  prefer({ game: opened.id });
  if (!view.hidden) history.replaceState(null, "", `#sudoku/${opened.id}`);
  show(opened, waves);
  if (another) {
    board.selectFirstEmpty();
    reveal($("#sudoku-grid"));
    reveal($("#sudoku-bar"));
  }
  welcome();
}

function leave(id) {
  if (id === game?.id || location.hash === `#sudoku/${id}`) {
    if (!view.hidden) history.replaceState(null, "", "#sudoku");
    show(null);
    say(notice, "The game was deleted.");
  }
  forgetTime(id);
}

function beginNew(created, flaw) {
  if (!view.hidden) history.pushState(null, "", `#sudoku/${created.id}`);
  begin(created, created.waves);
  if (flaw && game.state !== "Solved") report(sentence(`A note on this puzzle: ${flaw}`), "warn");
  board.focus();
}

const create = async (puzzle) => beginNew(await unlessOvertaken(createGame(puzzle)));

/** It does not wait its turn: it overtakes whatever the last game is still waiting for. */
async function createChosen(puzzle, closeIfWanted) {
  const created = await createGame(puzzle);
  if (closeIfWanted()) beginNew(created, puzzle.flaw);
}

async function deal() {
  if (game) return;
  say(notice, "Preparing a puzzle…", "busy");
  const { difficulty, cascadeInPuzzle } = preferences();
  const { givens } = await unlessOvertaken(generate(difficulty));
  await create({ givens, deductions: cascadeInPuzzle });
}

/** As a game of its own, so that the moves and notes of this attempt are not lost. */
async function restart() {
  if (!isTouched()) return;
  await create(game);
  report("Started again. Your last attempt is under Saved games.");
}

async function copy() {
  const puzzle = game.givens.replaceAll("0", ".");
  try {
    await navigator.clipboard.writeText(puzzle);
    say(notice, "Copied the puzzle, as one line of 81 cells.", "good");
  } catch {
    const text = h("code", { class: "command" }, puzzle);
    say(notice, "The browser does not let the page copy. Here is the puzzle:", "warn", text);
  }
  reveal(notice);
}

/** The game that the address names; or else the one that was open, or the last one played. */
async function open(named) {
  const lastPlayed = async () => (await unlessOvertaken(get("/games?limit=1")))[0]?.id;
  const id = named || game?.id || preferences().game || (await lastPlayed());
  try {
    return id ? begin(await unlessOvertaken(readGame(id))) : show(null);
  } catch (error) {
    if (error instanceof Overtaken) return;
    show(null);
    if (error.status === 404 && !named) {
      prefer({ game: null });
      return open();
    }
    const damaged = error.facts?.reason === "damaged";
    const remedy = damaged
      ? button("Delete it", () => inTurn(() => deleteGame(id)))
      : error.status !== 404 && button("Try again", () => showSudoku(id));
    say(notice, error.message, "bad", remedy);
  }
}

/** The browser makes this request conditional, so an unchanged game costs next to nothing. */
async function follow() {
  const known = game;
  if (!known || view.hidden) return;
  const found = await readGame(known.id).catch((error) => (error.status === 404 ? null : known));
  if (found?.etag === known.etag) return;
  inTurn(() => {
    if (game !== known) return; // it was this tab's own move
    if (!found) return leave(known.id);
    show(found);
    report(ELSEWHERE);
  });
}

const ACTIONS = {
  new: () => askForPuzzle({ practice: true }, createChosen),
  deal: () => inTurn(deal),
  restart: () => inThisGame(restart),
  copy,
  commit: () => inThisGame(() => view.hidden || commitGame(game.id)),
  pause() {
    setPaused(true);
    $("#sudoku-resume").focus();
  },
  resume() {
    setPaused(false);
    board.focus();
  },
};
for (const [name, action] of Object.entries(ACTIONS)) {
  $(`#sudoku-${name}`).addEventListener("click", action);
}
for (const [name, box] of Object.entries(CHOICES)) {
  box.addEventListener("input", () => {
    prefer({ [name]: box.checked });
    draw();
  });
}
watchUnder("sudoku", () => view.hidden || draw());
$("#sudoku-commit").hidden = !canCommit;
$("#sudoku-no-commit").hidden = canCommit;
drawn.on(drawSurroundings);
pauseChanged.on(() => {
  say(notice); // a hint would give something to think about
  hints.forget();
  draw();
});
gameDeleted.on((id) => inTurn(() => leave(id)));
poll(follow, FOLLOW_MS);
poll(() => view.hidden || listSavedGames(game?.id), FOLLOW_MS);

export const showSudoku = (id) => inTurn(() => open(id));
