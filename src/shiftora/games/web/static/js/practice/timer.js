// How long a practice game has been in sight and unsolved. The browser keeps that for each game:
// `{played, at, paused}`, in milliseconds, where `at` is when `played` was last added to.

import { $, fill } from "../lib/dom.js";
import { signal } from "../lib/flow.js";
import { preferences } from "../lib/preferences.js";
import { load, remove, save } from "../lib/storage.js";

const TICK_MS = 500;
const LONGEST_TICK_MS = 2000; // a longer one means that the computer slept
const UNSTARTED = { played: 0, at: 0, paused: false };

let game = null;
let time = UNSTARTED;
let lastTick = Date.now();

export const pauseChanged = signal();

const keyOf = (id) => `time.${id}`;
const isUnsolved = () => Boolean(game) && game.state !== "Solved";

export const isPaused = () => time.paused && isUnsolved();
export const forgetTime = (id) => remove(keyOf(id));

function store(changes) {
  time = { ...time, ...changes };
  save(keyOf(game.id), time);
}

function clockFace(milliseconds) {
  const seconds = Math.floor(milliseconds / 1000);
  const parts = [Math.floor(seconds / 3600), Math.floor(seconds / 60) % 60, seconds % 60];
  const padded = parts.map((part) => String(part).padStart(2, "0")).join(":");
  return padded.replace(/^(00:)?0?/, "");
}

function draw() {
  $("#sudoku-timer").hidden = !(preferences().timer && (isUnsolved() || time.played));
  fill($("#sudoku-time"), clockFace(time.played));
  $("#sudoku-pause").hidden = !isUnsolved() || time.paused;
}

function tick() {
  const [now, wasPaused] = [Date.now(), time.paused];
  time = (game && load(keyOf(game.id))) ?? time;
  const inSight = !(document.hidden || $("#sudoku-view").hidden || $("dialog[open]"));
  if (inSight && isUnsolved() && !time.paused) {
    // Since `at` too, or two windows on one game would count each second twice.
    const passed = now - Math.max(lastTick, time.at);
    store({ played: time.played + Math.min(Math.max(passed, 0), LONGEST_TICK_MS), at: now });
  }
  lastTick = now;
  draw();
  if (time.paused !== wasPaused) pauseChanged.emit();
}

export function timeGame(shown) {
  if (shown?.id !== game?.id) time = (shown && load(keyOf(shown.id))) ?? UNSTARTED;
  game = shown;
  draw();
}

export function setPaused(paused) {
  store({ paused });
  pauseChanged.emit();
}

setInterval(tick, TICK_MS);
