// The list of the server's practice games, the most recently played first.

import { picture } from "../boards/picture.js";
import { get, request } from "../lib/api.js";
import { $, button, fill, h } from "../lib/dom.js";
import { newestOnly, signal } from "../lib/flow.js";
import { capital } from "../lib/words.js";

const WHEN = new Intl.DateTimeFormat("en", { dateStyle: "medium", timeStyle: "short" });
const FIRST_SHOWN = 5;
const MORE_SHOWN = 20;

const root = $("#saved-games");
let games = [];
let limit = FIRST_SHOWN;
let openId = null;
let doomedId = null;
let whyNotDeleted = null;

export const gameDeleted = signal();

const blanksIn = (givens) => givens.replace(/[1-9]/g, "").length;

export function nameOf({ givens, difficulty }) {
  if (difficulty) return capital(difficulty);
  return blanksIn(givens) === 81 ? "Empty grid" : "Puzzle";
}

export function progressOf({ givens, state, filled }) {
  if (state !== "InProgress") return state.toLowerCase();
  const blanks = blanksIn(givens);
  return filled === null ? "" : `${filled - (81 - blanks)} of ${blanks} cells`;
}

const title = (game) => [nameOf(game), progressOf(game)].filter(Boolean).join(", ");

function doom(id, trouble = null) {
  [doomedId, whyNotDeleted] = [id, trouble];
  draw();
}

export async function deleteGame(id) {
  await request("DELETE", `/games/${id}`).catch((error) => {
    if (error.status !== 404) throw error;
  });
  gameDeleted.emit(id);
  listSavedGames(openId);
}

/** Keep takes the place and the focus of the button that asked, so a double click deletes nothing. */
function question(game) {
  const confirmed = () => deleteGame(game.id).catch((error) => doom(game.id, error.message));
  return [
    h("span", { class: "label" }, whyNotDeleted ?? `Delete “${title(game)}” for good?`),
    button("Delete", confirmed, { class: "quiet danger" }),
    button("Keep", () => doom(null), { class: "quiet", "data-key": `delete ${game.id}` }),
  ];
}

function entry(game) {
  const link = {
    href: `#sudoku/${game.id}`,
    "aria-current": game.id === openId && "true",
    "data-key": game.id,
  };
  const thumbnail = picture({ board: game.givens, givens: game.givens });
  const when = WHEN.format(new Date(game.updated));
  const note = h("span", { class: "note" }, game.deductions ? `Cascade · ${when}` : when);
  const remove = {
    class: "quiet",
    "aria-label": `Delete ${title(game)}`,
    "data-key": `delete ${game.id}`,
  };
  return [
    h(
      "a",
      link,
      h("span", { class: "thumbnail", "aria-hidden": "true" }, thumbnail),
      h("span", { class: "lines" }, `${title(game)} `, note),
    ),
    button("✕", () => doom(game.id), remove),
  ];
}

function more() {
  limit += MORE_SHOWN;
  listSavedGames(openId);
}

function draw() {
  if (!games.length) return fill(root, h("p", { class: "aside" }, "Every move is saved here."));
  const item = (game) => h("li", {}, game.id === doomedId ? question(game) : entry(game));
  fill(
    root,
    h("ul", { class: "list saved" }, games.slice(0, limit).map(item)),
    games.length > limit && button("Show more", more, { class: "quiet" }),
  );
}

const failed = (error) => fill(root, h("p", { class: "aside" }, error.message));

const follow = newestOnly((listed) => {
  games = listed;
  draw();
}, failed);

export function listSavedGames(id) {
  openId = id;
  return follow(get(`/games?limit=${limit + 1}`));
}
