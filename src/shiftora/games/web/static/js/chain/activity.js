// Where writes stay in sight: a list on the chain view, and a banner over every view.

import { $, button, fill, h } from "../lib/dom.js";
import { poll } from "../lib/flow.js";
import { capital } from "../lib/words.js";
import { CHECK_MS, isSameChain } from "./deployment.js";
import { badge, LOOKS } from "./looks.js";
import { showResult } from "./result.js";
import { allWrites, isOpen, keep, standing, writesChanged } from "./writes.js";

const opener = (write) => ({ "data-key": write.review.digest, onclick: () => showResult(write) });

function item(write) {
  const label = h("span", { class: "label" }, capital(write.terms.action));
  return h(
    "li",
    {},
    h("button", { type: "button", ...opener(write) }, label, " ", badge(standing(write))),
  );
}

function banner(write) {
  const { label, tone } = LOOKS[standing(write)];
  const text = h("span", {}, h("strong", {}, `${label}: `), write.terms.action);
  const dismiss = button("✕", () => keep(write, { seen: true }), {
    "aria-label": "Hide this result",
  });
  const controls = [button("Show", null, opener(write)), !isOpen(write) && dismiss];
  return h("p", { class: "notice", "data-tone": tone }, text, controls);
}

const isNotable = (write) => (isOpen(write) ? !write.aside : !write.seen);

function draw() {
  const writes = allWrites();
  const notable = writes.find(isNotable);
  $("#writes-card").hidden = !writes.length;
  fill($("#writes"), h("ul", { class: "list" }, writes.map(item)));
  fill($("#banner"), notable && banner(notable));
}

writesChanged.on(draw);
draw();
// On every view, as a write on a chain that is gone would stay pending for ever.
const isAtStake = (write) => isOpen(write) || !write.seen;
poll(() => allWrites().some(isAtStake) && isSameChain().catch(() => null), CHECK_MS);
