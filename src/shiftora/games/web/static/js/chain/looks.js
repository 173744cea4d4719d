// How a verdict, or a check's status, is worded and marked.

import { h } from "../lib/dom.js";

export const LOOKS = {
  asked: { label: "Not seen yet", tone: "busy" },
  pending: { label: "Pending", tone: "busy" },
  unsent: { label: "Not sent", tone: "warn" },
  matched: { label: "Matched", tone: "good" },
  diverged: { label: "Diverged", tone: "bad" },
  reverted: { label: "Reverted", tone: "bad" },
  replaced: { label: "Replaced", tone: "warn" },
  reorged: { label: "Reorged", tone: "warn" },
  altered: { label: "Altered", tone: "bad" },
  "not a record": { label: "Not a record", tone: "warn" },
  "newer version": { label: "From a newer Shiftora", tone: "warn" },
  passed: { label: "Passed", tone: "good" },
  failed: { label: "Failed", tone: "bad" },
  "not checked": { label: "Not checked", tone: "warn" },
};

export function badge(name) {
  const { label, tone } = LOOKS[name];
  return h("span", { class: "badge", "data-tone": tone }, label);
}

export function verdictPanel(name, meaning) {
  const { label, tone } = LOOKS[name];
  const parts = [h("strong", {}, label), " ", h("span", {}, meaning)];
  return h("p", { class: "verdict", "data-tone": tone }, parts);
}
