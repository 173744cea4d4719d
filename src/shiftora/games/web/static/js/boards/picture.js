// A small board that cannot be played, for a review or a list.

import { h } from "../lib/dom.js";

/** Cells that differ from `other`, if it is given, are marked. */
export function picture({ board, givens }, other) {
  const cells = [...board].map((digit, cell) =>
    h(
      "span",
      {
        "data-given": Boolean(Number(givens?.[cell])),
        "data-changed": Boolean(other) && other.board[cell] !== digit,
      },
      digit !== "0" && digit,
    ),
  );
  const rows = board.match(givens ? /.{9}/g : /.{3}/g);
  const label = rows.map((row) => [...row].join(" ").replaceAll("0", "empty")).join("; ");
  const look = givens ? "picture nine" : "picture three";
  return h("div", { class: look, role: "img", "aria-label": `Row by row: ${label}` }, cells);
}
