// Practice Sudoku, over the REST API of games. Other tabs and terminals may play the same game, so
// the page follows it, and each write names the version that it was chosen for.

import { describeMove, movesCard } from "../boards/moves.js";
import { askForPuzzle, generate } from "../boards/puzzle-dialog.js";
import { plainCells, sudokuBoard } from "../boards/sudoku.js";
import { canCommit, commitGame } from "../chain/commit.js";
import { get, request } from "../lib/api.js";
import { $, busySign, button, enable, onViewKey, reveal, say } from "../lib/dom.js";
import { poll, queue } from "../lib/flow.js";
import { prefer, preferences } from "../lib/preferences.js";
import { cellName, count, sentence } from "../lib/words.js";
import { deleteGame, gameDeleted, listSavedGames } from "./saved-games.js";

const FOLLOW_MS = 1000;
const ELSEWHERE = "This game was changed in another tab or program.";

const view = $("#sudoku-view");
const notice = $("#sudoku-notice");
const inTurn = queue(
  (error) => say(notice, error.message, "bad", waysOut()),
  busySign($("#sudoku-grid"), notice),
);
const board = sudokuBoard(
  $("#sudoku-grid"),
  $("#sudoku-keypad"),
  (move) => inTurn(() => play(move)),
  (square) => inTurn(() => play(square)),
);
const go = {
  back: () => inTurn(() => jump(game.position - 1)),
  forward: () => inTurn(() => jump(game.position + 1)),
  to: (position) => inTurn(() => jump(position)),
};
const showMoves = movesCard($("#sudoku-moves"), "History", ["Back", "Forward"], go);

let game = null;

async function gameFrom(...asked) {
  const { answer, etag } = await request(...asked);
  return { ...answer, etag };
}

const read = (id) => gameFrom("GET", `/games/${encodeURIComponent(id)}`);

/** False if the game had changed elsewhere: then nothing was written, and that is shown. */
async function write(method, path, body) {
  try {
    game = await gameFrom(method, `/games/${game.id}/${path}`, body, game.etag);
    return true;
  } catch (error) {
    if (error.status !== 412) throw error;
    game = await read(game.id);
    draw();
    say(notice, `${ELSEWHERE} Nothing was done: here it is as it stands.`, "warn");
    return false;
  }
}

/** A button in the notice. It goes when the notice changes, so it hands the focus to the grid. */
function offer(label, action) {
  return button(label, () => {
    board.focus();
    inTurn(action);
  });
}

const stepBack = (label) => offer(label, () => jump(game.position - 1));
const waysOut = () =>
  game?.contradiction && [offer("Find the mistake", hint), stepBack("Step back")];

function draw(waves = []) {
  const contradicted = game?.contradiction?.cells;
  const solved = game?.state === "Solved";
  const playable = game && !solved;
  board.show(game?.cells ?? plainCells(), { waves, contradicted, solved, playable });
  $("#sudoku-title").textContent = game?.deductions
    ? "Place a digit, watch it spread"
    : "One digit at a time";
  $("#sudoku-grid").inert = !game;
  $("#sudoku-cover").hidden = Boolean(game);
  $("#sudoku-moves").hidden = !game;
  $("#sudoku-deduction").hidden = !game?.deductions;
  enable($("#sudoku-hint"), playable);
  enable($("#sudoku-commit"), game && !contradicted);
  listSavedGames(game?.id);
  if (!game) return;
  const noted = (move) => ({
    ...move,
    note: game.deductions && count(move.deductions, "deduction"),
  });
  showMoves(game.moves.map(noted), game.position);
}

function report(message, tone, ...controls) {
  if (game.contradiction) {
    say(notice, sentence(`Contradiction: ${game.contradiction.text}`), "bad", waysOut());
  } else if (game.state === "Solved" && game.position) {
    say(notice, `Solved in ${count(game.position, "move")}.`, "good");
  } else if (game.state === "Solved" && game.givens.includes("0")) {
    const again = () => create({ givens: game.givens, deductions: false });
    say(notice, "Solved by deductions alone.", "good", offer("Play it without them", again));
  } else if (game.state === "Solved") {
    say(notice, "This puzzle is already complete.", "good");
  } else {
    say(notice, message, tone, ...controls);
  }
}

/** A correction rebuilds the whole grid, so its waves are not news. */
const newWaves = () => (game.moves[game.position - 1].replaces ? [] : game.waves);

/** Place or correct a digit. A move with no digit erases its cell. */
async function play({ row, column, digit }) {
  const [path, name] = [`cells/${row}/${column}`, cellName({ row, column })];
  if (!game) return;
  if (!(await (digit ? write("PUT", path, { digit, replace: true }) : write("DELETE", path))))
    return;
  if (game.outcome !== "Accepted") {
    return report(sentence(`${name} ${digit ? `already holds ${digit}` : "is empty"}`));
  }
  draw(newWaves());
  const move = game.moves.at(-1);
  const followed = move.deductions ? `, and ${count(move.deductions, "deduction")} followed` : "";
  const done = sentence(`${digit ? "placed " : ""}${describeMove(move)}${followed}`);
  if (!move.dropped.length) return report(done);
  const dropped = move.dropped.map(describeMove).join(" and your ");
  report(`${done} Your ${dropped} clashed with it, and had to go.`, "warn", stepBack("Undo"));
}

async function jump(position) {
  if (position < 0 || position > game.moves.length) return;
  const forward = position === game.position + 1;
  if (!(await write("PUT", "position", { position }))) return;
  draw(forward ? newWaves() : []);
  report(position ? `At move ${position} of ${game.moves.length}.` : "Back at the start.");
}

async function hint() {
  const found = await get(`/games/${game.id}/hint`);
  const follow = found.row && offer(found.digit ? "Place it" : "Erase it", () => play(found));
  const back = found.kind === "dead_end" && offer("Go back there", () => jump(found.position));
  say(notice, found.text, "warn", follow, back);
  reveal(notice); // a long one may end below the screen
  if (found.row) board.point(found);
}

function begin(opened, waves) {
  const another = opened.id !== game?.id;
  game = opened;
  prefer({ game: game.id });
  if (!view.hidden) history.replaceState(null, "", `#sudoku/${game.id}`);
  draw(waves);
  if (another) {
    board.selectFirstEmpty();
    reveal($("#sudoku-grid"));
  }
  report("Choose a cell, then a digit.");
}

function leave(id) {
  if (id !== game?.id && location.hash !== `#sudoku/${id}`) return;
  game = null;
  if (!view.hidden) history.replaceState(null, "", "#sudoku");
  draw();
  say(notice, "The game was deleted.");
}

async function create({ givens, flaw, deductions }, close) {
  const created = await gameFrom("POST", "/games", { puzzle: givens, deductions });
  close?.();
  history.pushState(null, "", `#sudoku/${created.id}`);
  begin(created, created.waves);
  if (flaw) report(sentence(`A note on this puzzle: ${flaw}`), "warn");
  board.focus();
}

async function deal() {
  if (game) return;
  say(notice, "Preparing a puzzle…", "busy");
  const { difficulty, cascadeInPuzzle } = preferences();
  await create({ ...(await generate(difficulty)), deductions: cascadeInPuzzle });
}

/** The game that the address names; or else the one that was open, or the last one played. */
async function open(named) {
  const id = named || game?.id || preferences().game || (await get("/games?limit=1"))[0]?.id;
  try {
    return id ? begin(await read(id)) : draw();
  } catch (error) {
    game = null;
    if (error.status === 404 && !named) {
      prefer({ game: null });
      return open();
    }
    draw();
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
  const found = await read(known.id).catch((error) => (error.status === 404 ? null : known));
  if (found?.etag === known.etag) return;
  inTurn(() => {
    if (game !== known) return; // it was this tab's own move
    if (!found) return leave(known.id);
    game = found;
    draw();
    report(ELSEWHERE);
  });
}

$("#sudoku-new").addEventListener("click", () => askForPuzzle({ practice: true }, create));
$("#sudoku-deal").addEventListener("click", () => inTurn(deal));
$("#sudoku-hint").addEventListener("click", () => inTurn(hint));
$("#sudoku-commit").addEventListener("click", () => inTurn(() => commitGame(game.id)));
$("#sudoku-commit").hidden = !canCommit;
$("#sudoku-no-commit").hidden = canCommit;
$("#sudoku-candidates").checked = preferences().candidates;
$("#sudoku-candidates").addEventListener("input", ({ target }) =>
  prefer({ candidates: target.checked }),
);
gameDeleted.on((id) => inTurn(() => leave(id)));
poll(follow, FOLLOW_MS);

onViewKey(view, (event) => {
  if (!game) return;
  const undo = event.key.toLowerCase() === "z" && (event.ctrlKey || event.metaKey);
  if (!undo) return board.onKey(event);
  event.preventDefault();
  (event.shiftKey ? go.forward : go.back)();
});

export const showSudoku = (id) => inTurn(() => open(id));
