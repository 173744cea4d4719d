// The practice Sudoku that is open. Other tabs and terminals may play the same game, so each write
// names the version that it was chosen for.

import { request } from "../lib/api.js";

/** As the REST API describes it, with its `etag`; or null. */
export let game = null;

/** Another game was opened while a request was on its way, so nobody wants its answer. */
export class Overtaken extends Error {}

let stopWaiting = null;

export function setGame(next) {
  if (next?.id !== game?.id) stopWaiting?.(new Overtaken());
  game = next;
}

/** For requests that take turns: only one is waited for at a time. */
export const unlessOvertaken = (promise) =>
  new Promise((resolve, reject) => {
    stopWaiting = reject;
    promise.then(resolve, reject);
  });

async function gameFrom(...asked) {
  const { answer, etag } = await request(...asked);
  return { ...answer, etag };
}

export const readGame = (id) => gameFrom("GET", `/games/${encodeURIComponent(id)}`);

export const createGame = ({ givens, deductions }) =>
  gameFrom("POST", "/games", { puzzle: givens, deductions });

/** False if the game had changed elsewhere: then nothing was written, and it has been read again. */
export async function writeGame(method, path, body) {
  try {
    game = await unlessOvertaken(gameFrom(method, `/games/${game.id}/${path}`, body, game.etag));
    return true;
  } catch (error) {
    if (error.status !== 412) throw error;
    game = await unlessOvertaken(readGame(game.id));
    return false;
  }
}
