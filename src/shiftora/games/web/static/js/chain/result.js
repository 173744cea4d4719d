// The result dialog: one write, from the wallet's answer to its verdict and record.

import { $, button, fill, focusHeading, h } from "../lib/dom.js";
import { signal } from "../lib/flow.js";
import { capital } from "../lib/words.js";
import { wallet } from "../wallet/session.js";
import { verdictPanel } from "./looks.js";
import { resultSheet } from "./result-sheet.js";
import { meaning } from "./verdicts.js";
import { forget, isKept, isOpen, keep, lastLook, look, standing, writesChanged } from "./writes.js";

export const reviewWanted = signal();

const INSTEAD = "Your new write was not started. This is an earlier one, which came first.";

const dialog = $("#result");
let write = null;
let instead = false;

/** `insteadOfAnother` if the player asked for a new write, which has to wait for this one. */
export function showResult(wanted, insteadOfAnother = false) {
  [write, instead] = [wanted, insteadOfAnother];
  if (!dialog.open) dialog.showModal();
  draw();
  dialog.scrollTop = 0;
  focusHeading(dialog);
  look(write);
}

/** If not, the outcome and its record are those of the transaction that took the nonce. */
const wasSent = () => standing(write) !== "unsent";

function download() {
  const text = `${JSON.stringify(lastLook(write).record, null, 2)}\n`;
  const href = URL.createObjectURL(new Blob([text], { type: "application/json" }));
  h("a", { href, download: `record-${write.outcome.transaction_hash.slice(0, 10)}.json` }).click();
  URL.revokeObjectURL(href);
}

function reviewAgain() {
  dialog.close();
  reviewWanted.emit(write.intent);
}

function stopWaiting() {
  dialog.close();
  keep(write, { aside: true });
}

function actions() {
  const [open, matched] = [isOpen(write), standing(write) === "matched"];
  const own = write.account.toLowerCase() === wallet.account;
  const next = own && matched && !write.last && !write.outcome.board_changed;
  const mayBeMined = open || standing(write) === "reorged";
  const waits = (open && !write.aside) || (mayBeMined && write.outcome?.nonce_in_use);
  const again = own && !matched && !waits;
  const primary = { class: "primary" };
  return [
    open && write.aside && button("Forget it", () => forget(write), { class: "quiet" }),
    open && !write.aside && button("Stop waiting", stopWaiting),
    !open && button("Check again", () => look(write), { class: "quiet" }),
    wasSent() && lastLook(write).record && button("Download record", download),
    button("Close", () => dialog.close(), next || open || again ? {} : primary),
    next && button("Next: the digits", reviewAgain, primary),
    again && button("New review", reviewAgain, open ? {} : primary),
  ];
}

function draw() {
  if (!dialog.open) return;
  if (!isKept(write)) return dialog.close();
  if (!isOpen(write) && !write.seen) return keep(write, { seen: true }); // which draws
  const { trouble } = lastLook(write);
  const retry = isOpen(write)
    ? "Nothing is lost; the page keeps trying."
    : "This is the last answer.";
  $("#result-title").textContent = capital(write.terms.action);
  fill(
    $("#result-verdict"),
    instead && h("p", { class: "notice", "data-tone": "warn" }, INSTEAD),
    verdictPanel(standing(write), meaning(write)),
    trouble && h("p", { class: "notice", "data-tone": "bad" }, `${trouble} ${retry}`),
  );
  fill($("#result-body"), wasSent() && resultSheet(write));
  fill($("#result-actions"), actions());
}

writesChanged.on(draw);
