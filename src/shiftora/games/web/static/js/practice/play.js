// Playing the open practice Sudoku: digits, notes, undo and hints, by touch and by keyboard.

import { hintGiver } from "../boards/hints.js";
import { describeMove, movesCard } from "../boards/moves.js";
import { indexOf, notesOf, plainCells, sudokuBoard } from "../boards/sudoku.js";
import { get } from "../lib/api.js";
import { $, busySign, enable, modified, offer, onViewKey, say, setFlag } from "../lib/dom.js";
import { queue, signal } from "../lib/flow.js";
import { preferences } from "../lib/preferences.js";
import { cellName, count, sentence } from "../lib/words.js";
import { game, Overtaken, unlessOvertaken, writeGame } from "./open-game.js";
import { isPaused } from "./timer.js";

export const ELSEWHERE = "This game was changed in another tab or program.";

export const notice = $("#sudoku-notice");
export const inTurn = queue(
  (error) => error instanceof Overtaken || say(notice, error.message, "bad", wayOut()),
  busySign($("#sudoku-grid"), notice),
);
export const drawn = signal();

const isOpen = () => Boolean(game) && !isPaused();
const isPlayable = () => isOpen() && game.state !== "Solved";

/** Input waits its turn, by when another game may be open, or this one solved. */
export function inThisGame(task) {
  const id = game?.id;
  inTurn(() => game?.id === id && task());
}
const whilePlayable = (action) => (input) => inThisGame(() => isPlayable() && action(input));
const goTo = (position) => inThisGame(() => jump(position));

export const board = sudokuBoard(
  $("#sudoku-grid"),
  $("#sudoku-keypad"),
  whilePlayable(play),
  whilePlayable(toggleNote),
);
const showMoves = movesCard($("#sudoku-moves"), "History", goTo);
export const hints = hintGiver(board, notice, remedy, goTo);
const askForHint = whilePlayable(async () => {
  const hint = await unlessOvertaken(get(`/games/${game.id}/hint`));
  if (isPlayable()) hints.give(hint);
});

let noting = false;

const cellAt = (square) => game.cells[indexOf(square)];
const wayOut = () => game?.contradiction && offer(board, "Find the mistake", askForHint);

function remedy(hint) {
  const label = hint.digit ? "Place it" : "Erase it";
  return offer(board, label, () => whilePlayable(play)(hint), { class: "primary" });
}

export function draw(waves = []) {
  board.show(game?.cells ?? plainCells(), {
    waves,
    contradicted: game?.contradiction?.cells,
    solved: game?.state === "Solved",
    playable: isPlayable(),
    candidates: preferences().candidates,
    noting,
  });
  $("#sudoku-grid").inert = !isOpen();
  setFlag($("#sudoku-grid"), "data-paused", isPaused());
  $("#sudoku-notes").ariaPressed = noting;
  for (const tool of ["erase", "notes", "hint"]) enable($(`#sudoku-${tool}`), isPlayable());
  enable($("#sudoku-undo"), isOpen() && game.position > 0);
  enable($("#sudoku-redo"), isOpen() && game.position < game.moves.length);
  $("#sudoku-moves").hidden = !isOpen();
  const counted = (move) => ({
    ...move,
    note: game.deductions && count(move.deductions, "deduction"),
  });
  if (game) showMoves(game.moves.map(counted), game.position);
  drawn.emit();
}

/** A contradiction or a solved grid replaces a message, unless that warns or offers a way back. */
export function report(message, tone, ...controls) {
  const kept = tone === "warn" || controls.length ? `${message} ` : "";
  if (game.contradiction) {
    const contradiction = sentence(`Contradiction: ${game.contradiction.text}`);
    say(notice, kept + contradiction, "bad", ...controls, wayOut());
  } else if (game.state === "Solved" && game.position) {
    say(notice, `${kept}Solved in ${count(game.position, "move")}.`, "good", ...controls);
  } else {
    say(notice, message, tone, ...controls);
  }
}

async function write(...change) {
  if (await writeGame(...change)) return true;
  draw();
  say(notice, `${ELSEWHERE} Nothing was done: here it is as it stands.`, "warn");
  return false;
}

/** A correction rebuilds the whole grid, so its waves are not news. */
function newWaves() {
  const rebuilt = game.moves[game.position - 1].replaces || game.waves[0].length > 1;
  return rebuilt ? [] : game.waves;
}

/** Place or correct a digit. A move with no digit erases its cell. */
async function play({ row, column, digit }) {
  const [path, name] = [`cells/${row}/${column}`, cellName({ row, column })];
  const change = digit ? ["PUT", path, { digit, replace: true }] : ["DELETE", path];
  if (!(await write(...change))) return;
  if (game.outcome !== "Accepted") {
    return report(sentence(`${name} ${digit ? `already holds ${digit}` : "is empty"}`));
  }
  draw(newWaves());
  const move = game.moves.at(-1);
  const followed = move.deductions ? `, and ${count(move.deductions, "deduction")} followed` : "";
  const done = sentence(`${digit ? "placed " : ""}${describeMove(move)}${followed}`);
  if (!move.dropped.length) return report(done);
  const dropped = move.dropped.map(describeMove).join(" and your ");
  report(`${done} Your ${dropped} clashed with it, and had to go. Undo takes this back.`, "warn");
}

async function setNotes(square, digits, ...controls) {
  if (!(await write("PUT", `notes/${square.row}/${square.column}`, { digits }))) return;
  draw();
  const notes = notesOf(cellAt(square)).join(" ") || "none";
  report(`Notes at ${cellName(square)}: ${notes}.`, "", ...controls);
}

function toggleNote({ digit, ...square }) {
  const cell = cellAt(square);
  if (!cell.digit && !cell.candidates.includes(digit)) {
    return report(`${digit} is already in the row, column or box of ${cellName(square)}.`);
  }
  const others = cell.notes.filter((note) => note !== digit);
  return setNotes(square, cell.notes.includes(digit) ? others : [...others, digit]);
}

/** Undo leaves notes alone, so erased ones get a way back of their own. */
function erase(square) {
  const cell = cellAt(square);
  if (!notesOf(cell).length) return play(square);
  const restore = whilePlayable(() => setNotes(square, cell.notes));
  return setNotes(square, [], offer(board, "Bring them back", restore));
}

async function jump(position) {
  if (!isOpen() || position < 0 || position > game.moves.length) return;
  const forward = position === game.position + 1;
  if (!(await write("PUT", "position", { position }))) return;
  draw(forward ? newWaves() : []);
  const undone = game.moves.length - position;
  const where = position ? `At move ${position} of ${game.moves.length}.` : "Back at the start.";
  const risk = ` Redo brings back the ${undone} later moves, but a new digit drops them.`;
  if (undone > 1) report(where + risk, "warn");
  else report(where);
}

const TOOLS = {
  undo: () => inThisGame(() => jump(game?.position - 1)),
  redo: () => inThisGame(() => jump(game?.position + 1)),
  erase: () => whilePlayable(erase)(board.selection()),
  notes() {
    noting = !noting;
    draw();
  },
  hint: askForHint,
};
const KEYS = { backspace: "erase", delete: "erase", 0: "erase", n: "notes", h: "hint" };

function toolFor(event) {
  const key = event.key.toLowerCase();
  if (!modified(event)) return !event.repeat && isPlayable() && KEYS[key];
  if (event.altKey) return null;
  if (key === "z") return event.shiftKey ? "redo" : "undo";
  return key === "y" && event.ctrlKey && "redo";
}

for (const [name, use] of Object.entries(TOOLS)) {
  $(`#sudoku-${name}`).addEventListener("click", () => use());
}

onViewKey($("#sudoku-view"), (event) => {
  if (!isOpen()) return;
  const tool = toolFor(event);
  if (!tool) return board.onKey(event);
  event.preventDefault();
  TOOLS[tool]();
});
