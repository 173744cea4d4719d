// The connected wallet's events in both games, as the server replayed them through the rules.
// That may read every block since the deployment, so it is done only while its card is open.

import { get } from "../lib/api.js";
import { $, button, fill, h, say } from "../lib/dom.js";
import { newestOnly } from "../lib/flow.js";
import { capital, count, counters, sentence, shortHex } from "../lib/words.js";
import { scanning } from "./scans.js";

const PAGE = 5;

const card = $("#history-card");
const root = $("#history");
const notice = $("#history-notice");
let account = null;
let reading = null;
let shown = null;
let limit = PAGE;

function item(event) {
  const hash = event.transaction_hash;
  const where = `${counters(event)}${event.solved ? ", solved" : ""} · `;
  const note = h("span", { class: "note" }, capital(where), h("code", {}, shortHex(hash)));
  return h("li", { class: "lines" }, `${capital(event.title)} `, note);
}

function more() {
  limit *= 4;
  draw(shown);
}

function draw(history) {
  shown = history;
  const { events, problem, block, not_checked: unchecked } = history;
  const summary = events.length
    ? `${count(events.length, "event")}, replayed through the rules. They agree with the contracts at block ${block}.`
    : "This wallet has not played yet.";
  say(notice);
  fill(
    root,
    problem
      ? h("p", { class: "notice", "data-tone": "bad" }, sentence(problem))
      : h("p", { class: "aside" }, summary),
    unchecked.map((what) => h("p", { class: "aside" }, sentence(`Not checked: ${what}`))),
    events.length > 0 && h("ol", { class: "list" }, events.slice(-limit).reverse().map(item)),
    events.length > limit && button("Show older", more, { class: "quiet" }),
  );
}

const follow = newestOnly(draw, (error) => say(notice, error.message, "bad"));

function read() {
  const mine = {};
  reading = account && card.open ? mine : null;
  if (!reading) return follow(null);
  if (shown?.account.toLowerCase() !== account) fill(root);
  say(notice, "Reading the events…", "busy");
  const ask = (query) => get(`/chain/accounts/${account}/history${query}`);
  follow(scanning(ask, notice, () => reading === mine));
}

export function readHistory(wanted) {
  account = wanted;
  card.hidden = !account;
  read();
}

card.addEventListener("toggle", read);
