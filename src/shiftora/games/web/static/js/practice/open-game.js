// The practice Sudoku that is open. Other tabs and terminals may play the same game, so each write
// names the version that it was chosen for.

import { request } from "../lib/api.js";

/** As the REST API describes it, with its `etag`; or null. */
export let game = null;

export function setGame(next) {
  game = next;
}

async function gameFrom(...asked) {
  const { answer, etag } = await request(...asked);
  return { ...answer, etag };
}

export const readGame = (id) => gameFrom("GET", `/games/${encodeURIComponent(id)}`);

export const createGame = (puzzle, deductions) =>
  gameFrom("POST", "/games", { puzzle, deductions });

/** False if the game had changed elsewhere: then nothing was written, and it has been read again. */
export async function writeGame(method, path, body) {
  try {
    game = await gameFrom(method, `/games/${game.id}/${path}`, body, game.etag);
    return true;
  } catch (error) {
    if (error.status !== 412) throw error;
    game = await readGame(game.id);
    return false;
  }
}
