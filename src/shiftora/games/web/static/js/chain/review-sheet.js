// Everything that a review binds, laid out for reading.

import { facts, h } from "../lib/dom.js";
import { capital, count, sentence } from "../lib/words.js";
import { deployment } from "./deployment.js";
import { boards } from "./evidence.js";

const number = (n) => n.toLocaleString("en");
const note = (text) => h("span", { class: "note" }, ` ${text}`);

function otherFees({ l1_data_fee, operator_fee }) {
  if (!l1_data_fee) return note("not checked on this chain");
  return `L1 data ${l1_data_fee}, operator ${operator_fee}`;
}

export function reviewSheet({ review, terms }, walletName) {
  const [step] = review.steps;
  const contract = deployment.contracts[step.move.game].name;
  const unmined = `This wallet has ${count(review.unmined, "unmined transaction")}, so the board may change before this write.`;
  const warnings = [...terms.warnings.map(sentence), ...(review.unmined ? [unmined] : [])];
  return [
    boards(step.move),
    warnings.map((text) => h("p", { class: "notice", "data-tone": "warn" }, text)),
    facts([
      ["Worst cost", h("strong", {}, terms.worst_cost)],
      ["Gas limit", [number(step.gas_limit), note(`estimate ${number(step.gas)}`)]],
      ["Fee cap", [terms.fee_cap, note(terms.tip ? `tip ${terms.tip}` : "legacy gas price")]],
      ["Other fees", otherFees(terms)],
      ["Wallet", [h("code", {}, review.sender), note(`${walletName}, nonce ${review.nonce}`)]],
      ["Network", [capital(deployment.network), note(`read at block ${number(review.block)}`)]],
      ["Contract", [h("code", {}, step.to), note(contract)]],
      ["Code hash", h("code", {}, step.runtime_hash)],
    ]),
  ];
}
