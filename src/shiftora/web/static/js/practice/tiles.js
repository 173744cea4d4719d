// Tiles with no chain. The server lists each board's slides. The game, `{boards, shortest}`, lives
// in the browser's storage, so that every tab plays the same one.

import { describeSlide, findSlide, tilesBoard, whyNoSlide } from "../boards/tiles.js";
import { get } from "../lib/api.js";
import { $, busySign, button, enable, onViewKey, reveal, say } from "../lib/dom.js";
import { queue } from "../lib/flow.js";
import { load, save, watchUnder } from "../lib/storage.js";
import { count } from "../lib/words.js";

const notice = $("#tiles-notice");
const inTurn = queue(failed, busySign($("#tiles-board"), notice));
const board = tilesBoard($("#tiles-board"), (choice) => inTurn(() => slide(choice)));

let game = null;
let current = null;
let lastStored = null;

const stored = () => JSON.stringify(load("tiles"));

/** A button in the notice. It goes when the notice changes, so it hands the focus to the board. */
function offer(label, action) {
  return button(label, () => {
    board.focus();
    inTurn(action);
  });
}

function failed(error) {
  say(notice, error.message, "bad", !game && offer("Try again", resume));
}

function draw(message, ...controls) {
  const moves = game.boards.length - 1;
  board.show(current.solved ? { ...current, slides: [] } : current);
  $("#tiles-moves").textContent = moves;
  $("#tiles-shortest").textContent = game.shortest;
  enable($("#tiles-hint"), !current.solved);
  enable($("#tiles-undo"), moves > 0);
  enable($("#tiles-restart"), moves > 0);
  if (!current.solved) return say(notice, message, "", ...controls);
  const best = moves === game.shortest ? "there is no shorter way" : `${game.shortest} would do`;
  say(notice, `Solved in ${count(moves, "move")}: ${best}.`, "good");
}

/** Go on to `next`, unless another tab has changed the game that it was chosen for. */
async function change(next, message, ...controls) {
  const shown = await get(`/tiles/${next.boards.at(-1)}`);
  if (stored() !== lastStored) return catchUp();
  [game, current] = [next, shown];
  save("tiles", game);
  lastStored = stored();
  draw(message, ...controls);
}

/** Show the stored game. Only if there is none, or it is no game, does a scramble take its place. */
async function resume(message) {
  const text = stored();
  const saved = JSON.parse(text);
  const last = Array.isArray(saved?.boards) && saved.boards.at(-1);
  const shown = last && (await get(`/tiles/${last}`).catch(unlessMalformed));
  lastStored = text;
  if (!shown) return scramble();
  [game, current] = [saved, shown];
  draw(message);
}

function unlessMalformed(error) {
  if (error.status !== 400) throw error;
}

const catchUp = () => stored() === lastStored || resume("The game changed in another tab.");

async function slide(choice) {
  if (!current || current.solved) return;
  const found = findSlide(current.slides, choice);
  if (!found) return say(notice, whyNoSlide(choice));
  const boards = [...game.boards, found.board];
  await change({ ...game, boards }, `Slid ${describeSlide(current.board, found)}.`);
}

/** An offer to bring back the game in progress, for an action that throws its moves away. */
function wayBack() {
  const left = game;
  const back = () => change(left, "Back in the game that you left.");
  return left?.boards.length > 1 && !current.solved && offer("Bring the last game back", back);
}

async function scramble() {
  const shortest = Number($("#tiles-distance").value);
  say(notice, "Scrambling…", "busy");
  const start = await get(`/puzzles/tiles?distance=${shortest}`);
  const message = `The goal is ${count(shortest, "move")} away.`;
  await change({ boards: [start.board], shortest }, message, wayBack());
  reveal($("#tiles-board"));
}

async function hint() {
  const { cells } = await get(`/tiles/${current.board}/solution`);
  if (!cells.length) return;
  const next = describeSlide(current.board, findSlide(current.slides, { cell: cells[0] }));
  board.point(cells[0]);
  say(notice, `Slide ${next}. The goal is ${count(cells.length, "move")} away.`, "warn");
}

const firstBoards = (kept) => ({ ...game, boards: game.boards.slice(0, Math.max(kept, 1)) });

const ACTIONS = {
  scramble,
  hint,
  undo: () => change(firstBoards(game.boards.length - 1), "Took a move back."),
  restart: () => change(firstBoards(1), "Back at the start.", wayBack()),
};
for (const [name, action] of Object.entries(ACTIONS)) {
  enable($(`#tiles-${name}`), action === scramble);
  $(`#tiles-${name}`).addEventListener("click", () => inTurn(action));
}
$("#tiles-scramble").addEventListener("click", board.focus);
onViewKey($("#tiles-view"), board.onKey);
watchUnder("tiles", () => game && inTurn(catchUp));

export const showTiles = () => inTurn(() => game ?? resume());
