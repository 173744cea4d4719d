// The parts that a review, a result and a checked record are laid out from.

import { picture } from "../boards/picture.js";
import { h } from "../lib/dom.js";
import { capital, cellName, counters, sentence } from "../lib/words.js";
import { badge } from "./looks.js";

const NO_EVENT = { name: "none", fields: {} };

function figure(title, state, other) {
  const note = h("span", { class: "note" }, ` ${counters(state)}`);
  return h("figure", {}, picture(state, other), h("figcaption", {}, h("strong", {}, title), note));
}

export function boards({ before, after }) {
  return h(
    "div",
    { class: "boards" },
    figure("Before", before),
    h("span", { class: "arrow", "aria-hidden": "true" }, "→"),
    figure("After", after, before.round === after.round && before),
  );
}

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

/** An event that no ABI names is shown raw. A simulation's events may come from any contract. */
function fieldsOf({ name, fields, address, topics, data }) {
  return new Map([
    ["event", name ?? "unknown"],
    ...(address ? [["logged by", address]] : []),
    ...Object.entries(name ? fields : { topics, data }),
  ]);
}

function text(value) {
  if (Array.isArray(value)) return value.map(text).join(" ");
  return typeof value === "object" ? JSON.stringify(value) : String(value);
}

export function events(predicted, actual) {
  const shown = [predicted, ...(actual.length ? actual : [null])].map((each) =>
    fieldsOf(each ?? NO_EVENT),
  );
  const names = new Set(shown.flatMap((fields) => [...fields.keys()]));
  const rows = [...names].map((name) => [
    name,
    ...shown.map((fields) => text(fields.get(name) ?? "–")),
  ]);
  const columns = ["Field", "Predicted", ...shown.slice(1).map(() => "Actual")];
  return [table("The event", columns, rows), counting(predicted ?? actual[0])];
}

/** Where nothing was predicted, nothing can differ. */
export function loggedEvent(event) {
  const rows = [...fieldsOf(event)].map(([name, value]) => [name, text(value)]);
  return [table("The event", ["Field", "Logged"], rows), counting(event)];
}

/** Of a game's event. One from a simulation names its emitter, and its fields could mean anything. */
function counting({ name, fields, address } = NO_EVENT) {
  if (name !== "Placed" || address) return null;
  const square = { row: Number(fields.row) + 1, column: Number(fields.col) + 1 };
  const text = `The contract counts from 0, so its row ${fields.row}, col ${fields.col} is ${cellName(square)} on the board.`;
  return h("p", { class: "aside" }, text);
}

/** Storage and ether. They are the prediction's, unless the transaction was observed. */
export function effects({ effects: lines, checks: statuses }) {
  const seen = ["passed", "failed"].includes(statuses.effects);
  const caption = seen ? "What it did to storage and ether" : "What was predicted, and not checked";
  const row = ({ label, subject, detail }) =>
    h("tr", {}, h("th", { scope: "row" }, label), h("td", {}, h("code", {}, subject), " ", detail));
  return h("table", {}, h("caption", {}, caption), h("tbody", {}, lines.map(row)));
}

export function alterations({ differences, verdict }) {
  const rows = differences.map((each) => [
    each.field.replaceAll("_", " "),
    each.reviewed_text ?? each.reviewed,
    each.actual_text ?? each.actual,
  ]);
  const caption = verdict === "replaced" ? "What was sent instead" : "What the wallet altered";
  return table(caption, ["Field", "Reviewed", "Sent"], rows);
}

function judged(title, rows) {
  const item = ([label, note, status]) =>
    h(
      "li",
      {},
      h("span", { class: "lines" }, label, " ", h("span", { class: "note" }, note)),
      " ",
      badge(status),
    );
  return h(
    "div",
    {},
    h("strong", {}, title),
    h("ul", { class: "judged", "aria-label": title }, rows.map(item)),
  );
}

/** A reason that several checks share is given once. */
export function checks({ checks: statuses, check_meanings: meanings, check_reasons: reasons }) {
  const rows = Object.entries(statuses).map(([name, status]) => {
    const first = Object.keys(statuses).find((other) => reasons[other] === reasons[name]);
    const why = reasons[name] && (first === name ? sentence(reasons[name]) : `As for ${first}.`);
    return [[h("code", {}, name), ` ${meanings[name]}`], why, status];
  });
  return judged(
    "Checks",
    rows.map(([label, ...rest]) => [h("span", {}, label), ...rest]),
  );
}

export function writes(list) {
  const row = ({ action, account, contract, verdict }) => [
    capital(action),
    `By ${account} at ${contract}`,
    verdict,
  ];
  return judged("Writes in this transaction", list.map(row));
}
