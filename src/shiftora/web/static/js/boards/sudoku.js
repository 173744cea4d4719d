// The Sudoku grid and its keypad. They show cells as the server described them, and judge nothing.

import { button, enable, h, modified, reveal, setFlag } from "../lib/dom.js";
import { cellName } from "../lib/words.js";

const DIGITS = [1, 2, 3, 4, 5, 6, 7, 8, 9];
const WAVE_MS = 160;
const LONGEST_CASCADE_MS = 2000;

const indexOf = ({ row, column }) => 9 * (row - 1) + column - 1;
const clamp = (n) => Math.min(Math.max(n, 1), 9);

const squareOf = (index) => ({ row: Math.floor(index / 9) + 1, column: (index % 9) + 1 });

/** Cells for a board that is only digits, as the contract's is. */
export function plainCells({ board, givens } = { board: "0".repeat(81), givens: "" }) {
  return [...board].map((digit, index) => ({
    digit: Number(digit) || null,
    source: Number(digit) ? (Number(givens[index]) ? "Given" : "Move") : null,
    candidates: [],
  }));
}

function describe(index, { digit, source, candidates }, contradicted) {
  const left = candidates.length ? `, candidates ${candidates.join(" ")}` : "";
  const content = digit ? `${digit}, ${source.toLowerCase()}` : `empty${left}`;
  return `${cellName(squareOf(index))}: ${content}${contradicted ? ", contradiction" : ""}`;
}

function stepFrom({ row, column }, event) {
  const corner = event.ctrlKey;
  const to = {
    ArrowUp: [row - 1, column],
    ArrowDown: [row + 1, column],
    ArrowLeft: [row, column - 1],
    ArrowRight: [row, column + 1],
    Home: [corner ? 1 : row, 1],
    End: [corner ? 9 : row, 9],
  }[event.key];
  return to && !event.altKey && !event.metaKey && { row: clamp(to[0]), column: clamp(to[1]) };
}

function cellElement(onclick) {
  return h(
    "div",
    { class: "cell", role: "gridcell", onclick },
    h("span", { class: "marks", "aria-hidden": "true" }),
    h("span", { class: "digit", "aria-hidden": "true" }),
  );
}

/** A lost candidate's mark stays in place, so that it can fade. */
function drawMarks(marks, candidates) {
  if (candidates.length && !marks.firstChild) {
    marks.append(...DIGITS.map((digit) => h("span", { "data-digit": digit })));
  }
  for (const [at, mark] of [...marks.children].entries()) {
    setFlag(mark, "data-left", candidates.includes(at + 1));
  }
}

/** `place` gets `{row, column, digit}`. Only a board with an `erase` has a key for it. */
export function sudokuBoard(gridRoot, keypadRoot, place, erase) {
  let cells = plainCells();
  let selected = 0;
  const enter = (digit) => place({ ...squareOf(selected), digit });
  const elements = cells.map((_, index) => cellElement(() => select(index)));
  const rows = DIGITS.map((row) => h("div", { role: "row" }, elements.slice(9 * row - 9, 9 * row)));
  const grid = h("div", { class: "grid", role: "grid", "aria-label": "Sudoku", onkeydown }, rows);
  const keys = DIGITS.map((digit) =>
    h(
      "button",
      { type: "button", "aria-label": `Place ${digit}`, onclick: () => enter(digit) },
      digit,
    ),
  );
  const rubOut = () => erase(squareOf(selected));
  if (erase) keys.push(button("⌫", rubOut, { "aria-label": "Erase", class: "erase" }));
  gridRoot.append(grid);
  keypadRoot.append(h("div", { class: "keypad", role: "group", "aria-label": "Digits" }, keys));

  function onkeydown(event) {
    const step = stepFrom(squareOf(selected), event);
    if (!step) return;
    event.preventDefault();
    select(indexOf(step));
    elements[selected].focus();
  }

  function select(index) {
    selected = index;
    const { row, column } = squareOf(index);
    const { digit, candidates } = cells[index];
    for (const [other, element] of elements.entries()) {
      const square = squareOf(other);
      element.tabIndex = other === index ? 0 : -1;
      element.ariaSelected = other === index;
      setFlag(element, "data-aligned", square.row === row || square.column === column);
      setFlag(element, "data-same", digit !== null && cells[other].digit === digit);
    }
    for (const [at, key] of keys.entries()) {
      setFlag(key, "data-candidate", candidates.includes(at + 1));
    }
  }

  function drawCell(index, delay, contradicted) {
    const [element, cell] = [elements[index], cells[index]];
    const [marks, old] = element.children;
    element.style.setProperty("--delay", `${delay ?? 0}ms`);
    element.ariaLabel = describe(index, cell, contradicted);
    setFlag(element, "data-source", cell.source);
    setFlag(element, "data-contradiction", contradicted);
    setFlag(element, "data-hint", false);
    drawMarks(marks, cell.candidates);
    if (delay === undefined && old.textContent === String(cell.digit ?? "")) return;
    const look = delay === undefined ? "digit" : "digit arriving";
    old.replaceWith(h("span", { class: look, "aria-hidden": "true" }, cell.digit));
  }

  return {
    /** The placements of `waves` appear a wave at a time; `contradicted` lists squares. */
    show(next, { waves = [], contradicted = [], solved = false, playable = true } = {}) {
      cells = next;
      const pace = Math.min(WAVE_MS, LONGEST_CASCADE_MS / waves.length);
      const delays = new Map(waves.flatMap((wave, n) => wave.map((at) => [indexOf(at), n * pace])));
      const marked = contradicted.map(indexOf);
      for (const index of cells.keys()) drawCell(index, delays.get(index), marked.includes(index));
      for (const key of keys) enable(key, playable);
      setFlag(grid, "data-solved", solved);
      select(selected);
    },
    selectFirstEmpty() {
      select(
        Math.max(
          cells.findIndex((cell) => !cell.digit),
          0,
        ),
      );
    },
    point(square) {
      select(indexOf(square));
      for (const [at, element] of elements.entries())
        setFlag(element, "data-hint", at === selected);
      reveal(gridRoot);
    },
    focus: () => elements[selected].focus({ preventScroll: true }),
    onKey(event) {
      // Wherever the focus was left, the arrows lead back into the grid.
      if (event.key.startsWith("Arrow")) onkeydown(event);
      if (modified(event) || event.repeat) return;
      if (/^[1-9]$/.test(event.key)) enter(Number(event.key));
      if (erase && ["Backspace", "Delete", "0"].includes(event.key)) rubOut();
    },
  };
}
