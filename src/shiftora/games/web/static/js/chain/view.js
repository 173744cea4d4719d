// The chain view: reads the wallet's board in the chosen game, whenever it may have changed.

import { get } from "../lib/api.js";
import { $, button, enable, facts, fill, h, markCurrent, onViewKey, say } from "../lib/dom.js";
import { newestOnly, poll } from "../lib/flow.js";
import { capital, count, counters } from "../lib/words.js";
import { wallet, walletChanged } from "../wallet/session.js";
import "../wallet/card.js";
import "./activity.js";
import { deployment, isSameChain } from "./deployment.js";
import { readHistory } from "./history.js";
import { chainSudoku } from "./sudoku.js";
import { chainTiles } from "./tiles.js";
import { verdictReached } from "./writes.js";

const GAMES = [chainTiles, chainSudoku];
const WATCH_MS = 3000;

const isDeployed = ({ name }) => Boolean(deployment?.contracts[name]);

const view = $("#chain-view");
const notice = $("#chain-notice");
let game = GAMES.find(isDeployed) ?? chainTiles;
let shownFor = null;
let shown = null;
let wasCutOff = false;

function deploymentFacts() {
  if (!deployment) return ["Network", "Address", "Explorer"].map((label) => [label, "unset"]);
  const { network, contracts, others } = deployment;
  const address = (name) =>
    contracts[name] ? h("code", {}, contracts[name].address) : "not deployed";
  return [
    ["Network", capital(network)],
    ...GAMES.map(({ name }) => [capital(name), address(name)]),
    ["Others", others.length > 0 && `${others.join(", ")}, which the page has no rules for`],
    ["Explorer", "unset"],
  ];
}

function cover(text, ...controls) {
  $("#chain-cover").hidden = !text;
  fill($("#chain-cover"), text && h("p", {}, text), controls);
}

function draw(state) {
  shown = state;
  game.show(state);
  $("#chain-counters").textContent = state ? capital(counters(state)) : "";
  enable($("#chain-start"), state);
  enable($("#chain-hint"), state?.active);
  $("#chain-controls").hidden = !wallet.account || !isDeployed(game);
  if (!state?.round) say(notice);
  else if (state.solved) say(notice, `Solved on chain in ${count(state.moves, "move")}.`, "good");
  else say(notice, game.prompt);
  if (!isDeployed(game))
    return cover(`This deployment has no ${capital(game.name)} contract that the page can play.`);
  if (!state)
    return cover(wallet.account ? "Reading the board…" : "Connect a wallet to see its board.");
  if (state.round) return cover();
  cover(
    "This wallet has not started a round.",
    button("Start a round", start, { class: "primary" }),
  );
}

function failed(error) {
  draw(null);
  cover(
    "The board could not be read. The page keeps trying.",
    button("Try again", refresh, { class: "primary" }),
  );
  say(notice, error.message, "bad");
}

const follow = newestOnly(draw, failed);

function start() {
  // The cover's button goes with the cover. The dialogs give the focus back here, where keys play.
  $("#chain-start").focus({ preventScroll: true });
  game.start();
}

function refresh() {
  if (!deployment || view.hidden) return;
  const { account } = wallet;
  const subject = `${account}/${game.name}`;
  if (subject !== shownFor) draw(null);
  shownFor = subject;
  if (!account) say(notice);
  follow(account && isDeployed(game) ? get(`/chain/accounts/${subject}`) : null);
  readHistory(GAMES.some(isDeployed) ? account : null);
}

async function isOutOfDate() {
  if (!(wallet.account && isDeployed(game))) return false;
  const now = await get(`/chain/accounts/${shownFor}`);
  return !shown || counters(now) !== counters(shown) || now.board !== shown.board;
}

/** Notices a new chain, a node that stops or is back, and moves that another program has made. */
async function watch() {
  if (!deployment || view.hidden) return;
  try {
    if ((await isSameChain()) && ((await isOutOfDate()) || wasCutOff)) refresh();
    wasCutOff = false;
  } catch (error) {
    wasCutOff = true;
    say(notice, `${error.message} The page keeps trying.`, "bad"); // the board stays in sight
  }
}

export function showChain(name) {
  const chosen = GAMES.find((each) => each.name === name) ?? game;
  if (chosen !== game) game.show(null);
  game = chosen;
  for (const link of view.querySelectorAll("[data-game]")) {
    markCurrent(link, link.dataset.game === game.name);
  }
  for (const part of view.querySelectorAll("[data-shows]")) {
    part.hidden = part.dataset.shows !== game.name;
  }
  refresh();
}

for (const part of view.querySelectorAll("[data-deployed]")) part.hidden = !deployment;
$("#chain-unset").hidden = Boolean(deployment);
fill($("#deployment"), facts(deploymentFacts()));
$("#chain-start").addEventListener("click", start);
$("#chain-refresh").addEventListener("click", refresh);
$("#chain-hint").addEventListener("click", () =>
  game.hint().catch((error) => say(notice, error.message, "bad")),
);
onViewKey(view, (event) => shown?.active && game.onKey(event));
walletChanged.on(refresh);
verdictReached.on(refresh);
poll(watch, WATCH_MS);
