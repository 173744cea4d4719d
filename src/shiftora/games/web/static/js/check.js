// Check a record: the server verifies a file, and the page lays out what it found. It judges nothing.

import { deployment } from "./chain/deployment.js";
import {
  alterations,
  boards,
  checks,
  effects,
  events,
  loggedEvent,
  writes,
} from "./chain/evidence.js";
import { verdictPanel } from "./chain/looks.js";
import { Problem, post } from "./lib/api.js";
import { $, facts, fill, h, say, setFlag } from "./lib/dom.js";
import { contentOf } from "./lib/files.js";
import { newestOnly } from "./lib/flow.js";
import { capital, count, sentence } from "./lib/words.js";

const TOO_LARGE = "Check it with shiftora verify.";
// By the `reason` for which the server refused a file.
const REFUSALS = {
  "not a record":
    "This is another kind of file, or a record that was cut short. Choose the whole .json file that Download record saved, or one from Shiftora’s records folder.",
  altered:
    "This file was changed after it was saved, so do not rely on it. Get an untouched copy, or make a new record with shiftora verify and the transaction’s hash.",
  "newer version": "This Shiftora cannot read that version of the file. Upgrade it, and try again.",
};

const view = $("#check-view");
const notice = $("#check-notice");
const input = $("#check-file");
const online = $("#check-online");
let chosen = null; // {name, content}

const warning = (text) => text && h("p", { class: "notice", "data-tone": "warn" }, sentence(text));
const code = (text) => text && h("code", {}, text);

function prediction({ action, before, after, predicted, actual }) {
  return h(
    "div",
    { class: "card" },
    action && h("h2", {}, capital(action)),
    before && boards({ before, after }),
    events(predicted, actual ? [actual] : []),
  );
}

const unpredicted = ({ actual }) => h("div", { class: "card" }, loggedEvent(actual));

function where(found) {
  const depth = found.confirmations ? `, with ${count(found.confirmations, "confirmation")}` : "";
  return facts([
    ["Action", found.action && capital(found.action)],
    ["Wallet", code(found.account)],
    ...(found.contracts
      ? Object.entries(found.contracts).map(([name, { address }]) => [name, code(address)])
      : [["Contract", code(found.contract)]]),
    ["Chain", String(found.chain_id)],
    ["Transaction", code(found.transaction_hash)],
    ["In place of", code(found.replaces)],
    ["Block", found.block && `${found.block.toLocaleString("en")}${depth}`],
    ["Gas used", found.gas_used?.toLocaleString("en")],
  ]);
}

/** Only a record has one. */
function transaction(found) {
  return [
    found.effects.length > 0 && h("div", { class: "card" }, effects(found)),
    found.predictions.map(found.predicted_by ? prediction : unpredicted),
    found.differences.length > 0 && h("div", { class: "card" }, alterations(found)),
  ];
}

function draw(found) {
  const skipped = Object.values(found.checks).filter((status) => status === "not checked").length;
  const limits = skipped ? ` ${count(skipped, "check")} could not be made.` : "";
  say(notice, `Checked ${chosen.name}.`);
  fill(
    $("#check-verdict"),
    verdictPanel(found.verdict, sentence(found.reason) + limits),
    warning(found.note),
    !found.reason.includes(found.caveat) && warning(found.caveat),
    warning(found.late && "it was mined after its review had expired"),
    found.cautions?.map(warning),
  );
  if (found.predictions) fill($("#check-writes"), transaction(found));
  fill(
    $("#check-checks"),
    h("div", { class: "card" }, checks(found)),
    found.writes.length > 1 && h("div", { class: "card" }, writes(found.writes)),
    h("div", { class: "card" }, where(found)),
  );
}

function refused({ facts: { reason } = {}, message }) {
  if (!REFUSALS[reason]) return say(notice, `${chosen.name}: ${message}`, "bad");
  say(notice, `Checked ${chosen.name}.`);
  fill($("#check-verdict"), verdictPanel(reason, REFUSALS[reason]));
}

const follow = newestOnly(draw, refused);

/** The last file's verdict goes at once, so that it is never read as this one's. */
function check() {
  for (const part of ["verdict", "writes", "checks"]) fill($(`#check-${part}`));
  say(notice, `Checking ${chosen.name}…`, "busy");
  const path = `/records/check?offline=${!online.checked}`;
  follow(chosen.content.then((content) => post(path, content)));
}

/** A photograph is over the limit too, but the command could make no more of it. */
async function recordIn(file) {
  if (/^(image|video|audio)\/|pdf$/.test(file.type)) {
    throw new Problem(400, "It is not text.", { reason: "not a record" });
  }
  return await contentOf(file, TOO_LARGE);
}

function choose(file) {
  if (!file) return;
  chosen = { name: file.name, content: recordIn(file) };
  input.value = ""; // so that the same name can be chosen again
  check();
}

input.addEventListener("change", () => choose(input.files[0]));
online.addEventListener("change", () => chosen && check());
$("#check-node").hidden = !deployment;
$("#check-no-node").hidden = Boolean(deployment);

// Anywhere on the page: a drop that missed would make the browser leave for the file.
for (const name of ["dragover", "dragleave", "drop"]) {
  addEventListener(name, (event) => {
    if (view.hidden) return;
    event.preventDefault();
    setFlag($("#check-drop"), "data-over", name === "dragover");
    if (name === "drop") choose(event.dataTransfer.files[0]);
  });
}
