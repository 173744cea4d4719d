// The sliding board. It shows a board and the slides that the server listed for it.

import { h, modified, reveal, setFlag } from "../lib/dom.js";
import { cellName } from "../lib/words.js";

const ARROWS = { ArrowUp: "up", ArrowDown: "down", ArrowLeft: "left", ArrowRight: "right" };
const CALM = matchMedia("(prefers-reduced-motion: reduce)");

/** `choose` gets what a slide has to match: `{cell}` for a click, `{direction}` for a key. */
export function tilesBoard(root, choose) {
  let shown = "";
  const cells = Array.from({ length: 9 }, (_, cell) =>
    h("button", { type: "button", class: "slot", onclick: () => choose({ cell }) }),
  );
  const board = h("div", { class: "tiles", role: "group", "aria-label": "Tiles" }, cells);
  board.tabIndex = -1;
  const focus = () => board.focus({ preventScroll: true });
  root.append(board);

  function glide(tile, from, to) {
    const [x, y] = [from.offsetLeft - to.offsetLeft, from.offsetTop - to.offsetTop];
    const frames = { translate: [`${x}px ${y}px`, "0 0"] };
    tile.animate(frames, { duration: 190, easing: "cubic-bezier(0.2, 0.7, 0.2, 1)" });
  }

  function drawCell(slot, cell, digit, slide) {
    const place = cellName({ row: Math.floor(cell / 3) + 1, column: (cell % 3) + 1 });
    const name = digit === "0" ? "Space" : `Tile ${digit}`;
    slot.ariaLabel = `${name}, ${place}${slide ? `, slides ${slide.direction}` : ""}`;
    slot.tabIndex = slide ? 0 : -1;
    setFlag(slot, "data-slides", slide?.direction);
    if (shown[cell] === digit) return;
    if (digit === "0") return slot.replaceChildren();
    const tile = h("span", { class: "tile", "data-home": Number(digit) === cell + 1 }, digit);
    slot.replaceChildren(tile);
    if (shown.includes(digit) && !CALM.matches) glide(tile, cells[shown.indexOf(digit)], slot);
  }

  return {
    show({ board: digits, slides, solved }) {
      for (const [cell, slot] of cells.entries()) {
        drawCell(slot, cell, digits[cell], findSlide(slides, { cell }));
        setFlag(slot, "data-hint", false);
      }
      shown = digits;
      setFlag(board, "data-solved", solved);
    },
    point(hinted) {
      for (const [cell, slot] of cells.entries()) setFlag(slot, "data-hint", cell === hinted);
      reveal(root);
    },
    focus,
    onKey(event) {
      if (!(event.key in ARROWS) || modified(event)) return;
      event.preventDefault();
      // A button that kept the focus would take the next Space or Enter.
      if (!board.contains(event.target)) focus();
      choose({ direction: ARROWS[event.key] });
    },
  };
}

export function findSlide(slides, { cell, direction }) {
  return slides.find((slide) => slide.cell === cell || slide.direction === direction);
}

export const describeSlide = (board, slide) => `tile ${board[slide.cell]} ${slide.direction}`;

export function whyNoSlide({ direction }) {
  return direction ? `No tile can slide ${direction}.` : "Only a tile beside the space can slide.";
}
