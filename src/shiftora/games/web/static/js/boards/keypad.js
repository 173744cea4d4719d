// The nine digits under a Sudoku grid, each with how many of it are still to be placed.

import { enable, h, setFlag } from "../lib/dom.js";

export const DIGITS = [1, 2, 3, 4, 5, 6, 7, 8, 9];

export function keypad(root, press) {
  const keys = DIGITS.map((digit) =>
    h("button", { type: "button", onclick: () => press(digit) }, digit),
  );
  root.append(h("div", { class: "keypad", role: "group", "aria-label": "Digits" }, keys));

  /** While the keys write notes, `noted` has those of the chosen cell. */
  return function show(cells, playable, noted) {
    setFlag(root.firstChild, "data-noting", Boolean(noted));
    for (const [at, key] of keys.entries()) {
      const digit = at + 1;
      const left = 9 - cells.filter((cell) => cell.digit === digit).length;
      key.dataset.left = left || "✓";
      key.ariaLabel = `${noted ? "Note" : "Place"} ${digit}`;
      key.title = left ? `${left} left` : "All placed";
      setFlag(key, "aria-pressed", noted && String(noted.includes(digit)));
      enable(key, playable);
    }
  };
}
