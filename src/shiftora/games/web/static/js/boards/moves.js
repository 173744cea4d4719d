// A game's history: a list to jump in.

import { fill, h } from "../lib/dom.js";
import { capital, cellName } from "../lib/words.js";

export function describeMove({ digit, replaces, ...square }) {
  if (!digit) return `erased ${replaces} at ${cellName(square)}`;
  return `${digit} at ${cellName(square)}${replaces ? ` in place of ${replaces}` : ""}`;
}

/** `goTo` gets a position. */
export function movesCard(card, title, goTo) {
  const list = h("ol", { class: "list moves", "aria-label": title, onkeydown: moveFocus });
  card.append(h("h2", {}, title), list);

  function item({ label, note }, at, position) {
    const attributes = {
      type: "button",
      tabindex: at === position ? "0" : "-1",
      "aria-current": at === position && "step",
      "data-undone": at > position,
      "data-key": at,
      onclick: () => goTo(at),
    };
    const parts = [
      h("span", { class: "number" }, `${at}.`),
      " ",
      h("span", { class: "label" }, label),
      " ",
      at > position && h("span", { class: "unseen" }, "(undone) "),
      note && h("span", { class: "note" }, note),
    ];
    return h("li", {}, h("button", attributes, parts));
  }

  /** `moves` are placements, each with an optional `note`. */
  return function show(moves, position) {
    const steps = moves.map((move) => ({ ...move, label: capital(describeMove(move)) }));
    fill(
      list,
      [{ label: "The start" }, ...steps].map((step, at) => item(step, at, position)),
    );
    list.scrollTop = list.children[position].offsetTop - list.clientHeight / 2;
  };
}

function moveFocus(event) {
  const side = { ArrowUp: "previousElementSibling", ArrowDown: "nextElementSibling" }[event.key];
  if (!side) return;
  event.preventDefault();
  event.target.closest("li")?.[side]?.firstChild.focus();
}
