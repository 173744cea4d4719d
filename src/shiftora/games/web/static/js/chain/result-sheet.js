// The evidence for a verdict: the events side by side, and what the wallet altered.

import { facts, h } from "../lib/dom.js";
import { count } from "../lib/words.js";
import { alterations, checks, events, writes } from "./evidence.js";

const INCLUSION = {
  proven: "Proven: the transaction and its receipt hash to the block’s header",
  "not proven": "Not proven: the receipt rests on the node’s word",
};
const LATE = "The wallet sent this after its review had expired.";

function minedFacts(outcome) {
  const { block, confirmations, board_changed: changed } = outcome;
  return [
    ["Block", `${block.toLocaleString("en")}, with ${count(confirmations, "confirmation")}`],
    ["Gas used", outcome.gas_used.toLocaleString("en")],
    ["Inclusion", !outcome.check_meanings && INCLUSION[outcome.inclusion]], // stored before checks had names,
    ["Wallet", !outcome.differences.length && "Altered nothing"],
    ["Board", changed !== null && (changed ? "Has moved on since" : "Has not changed since")],
  ];
}

export function resultSheet({ outcome, flight, late }) {
  const mined = Number.isInteger(outcome?.block);
  const hash = outcome?.transaction_hash ?? flight.hash;
  const check = h("code", {}, "shiftora verify FILE");
  return [
    late && h("p", { class: "notice", "data-tone": "warn" }, LATE),
    mined && events(outcome.predicted_event, outcome.actual_events),
    mined && outcome.differences.length > 0 && alterations(outcome),
    hash &&
      facts([
        ["Transaction", h("code", {}, hash)],
        ["In place of", outcome?.replaces && h("code", {}, outcome.replaces)],
        ...(mined ? minedFacts(outcome) : []),
      ]),
    mined && outcome.writes?.length > 1 && writes(outcome.writes),
    mined && outcome.check_meanings && checks(outcome),
    mined &&
      h("p", { class: "aside" }, "Anyone can recheck the record, under Check or with ", check, "."),
  ];
}
