// Tiles with no chain. The server lists each board's slides. The game, `{boards, shortest, left}`,
// lives in the browser's storage, so that every tab plays the same one. `left` is the last game that
// was given up half played.

import { describeSlide, findSlide, tilesBoard, whyNoSlide } from "../boards/tiles.js";
import { get } from "../lib/api.js";
import { $, busySign, enable, offer, onViewKey, reveal, say } from "../lib/dom.js";
import { queue } from "../lib/flow.js";
import { prefer, preferences } from "../lib/preferences.js";
import { load, save, watchUnder } from "../lib/storage.js";
import { count } from "../lib/words.js";

const notice = $("#tiles-notice");
const distance = $("#tiles-distance");
const inTurn = queue(failed, busySign($("#tiles-board"), notice));
const board = tilesBoard($("#tiles-board"), (choice) => inTurn(() => slide(choice)));

let game = null;
let current = null;
let lastStored = null;

const stored = () => JSON.stringify(load("tiles"));

function failed(error) {
  say(notice, error.message, "bad", !game && offer(board, "Try again", () => inTurn(resume)));
}

function draw(message) {
  const moves = game.boards.length - 1;
  board.show(current.solved ? { ...current, slides: [] } : current);
  $("#tiles-moves").textContent = moves;
  $("#tiles-shortest").textContent = game.shortest;
  enable($("#tiles-hint"), !current.solved);
  enable($("#tiles-undo"), moves > 0);
  enable($("#tiles-restart"), moves > 0);
  $("#tiles-back").hidden = !game.left;
  if (!current.solved) return say(notice, message);
  const best = moves === game.shortest ? "there is no shorter way" : `${game.shortest} would do`;
  say(notice, `Solved in ${count(moves, "move")}: ${best}.`, "good");
}

/** Go on to `next`, unless another tab has changed the game that it was chosen for. */
async function change(next, message) {
  const shown = await get(`/tiles/${next.boards.at(-1)}`);
  if (stored() !== lastStored) return catchUp();
  [game, current] = [next, shown];
  save("tiles", game);
  lastStored = stored();
  draw(message);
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

/** A game with no moves never takes the place of the one that was left. */
function leaveFor(next, message) {
  const { left, ...now } = game ?? {};
  const halfPlayed = now.boards?.length > 1 && !current.solved;
  const earlier = next === left ? null : left;
  return change({ ...next, left: halfPlayed ? now : earlier }, message);
}

async function scramble() {
  const shortest = Number(distance.value);
  say(notice, "Scrambling…", "busy");
  const start = await get(`/puzzles/tiles?distance=${shortest}`);
  const message = `The goal is ${count(shortest, "move")} away.`;
  await leaveFor({ boards: [start.board], shortest }, message);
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
  restart: () => leaveFor(firstBoards(1), "Back at the start."),
  back: () => game.left && leaveFor(game.left, "Back in the game that you left."),
};
for (const [name, action] of Object.entries(ACTIONS)) {
  $(`#tiles-${name}`).addEventListener("click", () => inTurn(action));
}
for (const name of ["hint", "undo", "restart"]) enable($(`#tiles-${name}`), false);
for (const name of ["scramble", "back"]) $(`#tiles-${name}`).addEventListener("click", board.focus);
distance.value = preferences().scramble;
distance.addEventListener("input", () => prefer({ scramble: distance.value }));
onViewKey($("#tiles-view"), board.onKey);
watchUnder("tiles", () => game && inTurn(catchUp));

export const showTiles = () => inTurn(() => game ?? resume());
