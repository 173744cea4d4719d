// The evidence for a verdict: the events side by side, and what the wallet altered.

import { facts, h } from "../lib/dom.js";
import { count } from "../lib/words.js";

const INCLUSION = {
  proven: "Proven: the transaction and its receipt hash to the block’s header",
  "not proven": "Not proven: the receipt rests on the node’s word",
};
const LATE = "The wallet sent this after its review had expired.";

function table(caption, columns, rows) {
  const head = h(
    "tr",
    {},
    columns.map((column) => h("th", { scope: "col" }, column)),
  );
  const body = rows.map(([name, expected, ...found]) =>
    h(
      "tr",
      {},
      h("th", { scope: "row" }, name),
      h("td", {}, h("code", {}, expected)),
      found.map((value) =>
        h(
          "td",
          {},
          value === expected ? h("code", {}, value) : h("mark", {}, h("code", {}, value)),
        ),
      ),
    ),
  );
  return h("table", {}, h("caption", {}, caption), h("thead", {}, head), h("tbody", {}, body));
}

function events({ predicted_event: predicted, actual_events: actual }) {
  const shown = [predicted, ...(actual.length ? actual : [{ name: "none", fields: {} }])];
  const names = new Set(shown.flatMap((event) => Object.keys(event.fields)));
  const value = (event, name) => [event.fields[name] ?? "–"].flat().join(" ");
  const rows = [
    ["event", ...shown.map((event) => event.name ?? "unknown")],
    ...[...names].map((name) => [name, ...shown.map((event) => value(event, name))]),
  ];
  return table("The event", ["Field", "Predicted", ...shown.slice(1).map(() => "Actual")], rows);
}

function alterations({ differences, verdict }) {
  const rows = differences.map((each) => [
    each.field.replaceAll("_", " "),
    each.reviewed_text ?? each.reviewed,
    each.actual_text ?? each.actual,
  ]);
  const caption = verdict === "replaced" ? "What was sent instead" : "What the wallet altered";
  return table(caption, ["Field", "Reviewed", "Sent"], rows);
}

function minedFacts(outcome) {
  const { block, confirmations, board_changed: changed } = outcome;
  return [
    ["Block", `${block.toLocaleString("en")}, with ${count(confirmations, "confirmation")}`],
    ["Gas used", outcome.gas_used.toLocaleString("en")],
    ["Inclusion", INCLUSION[outcome.inclusion]],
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
    mined && events(outcome),
    mined && outcome.differences.length > 0 && alterations(outcome),
    hash &&
      facts([
        ["Transaction", h("code", {}, hash)],
        ["In place of", outcome?.replaces && h("code", {}, outcome.replaces)],
        ...(mined ? minedFacts(outcome) : []),
      ]),
    mined && h("p", { class: "aside" }, "Anyone can recheck the record offline, with ", check, "."),
  ];
}
