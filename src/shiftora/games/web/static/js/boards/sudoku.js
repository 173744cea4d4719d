// The Sudoku grid and its keypad. They show cells as the server described them, and judge nothing.

import { h, modified, reveal, setFlag } from "../lib/dom.js";
import { cellName } from "../lib/words.js";
import { DIGITS, keypad } from "./keypad.js";

const WAVE_MS = 160;
const LONGEST_CASCADE_MS = 2000;

export const indexOf = ({ row, column }) => 9 * (row - 1) + column - 1;
const clamp = (n) => Math.min(Math.max(n, 1), 9);

const squareOf = (index) => ({ row: Math.floor(index / 9) + 1, column: (index % 9) + 1 });

/** Cells for a board that is only digits, as the contract's is. */
export function plainCells({ board, givens } = { board: "0".repeat(81), givens: "" }) {
  return [...board].map((digit, index) => ({
    digit: Number(digit) || null,
    source: Number(digit) ? (Number(givens[index]) ? "Given" : "Move") : null,
    candidates: [],
    notes: [],
  }));
}

/** A note goes out of sight once its digit is placed in the cell's row, column or box. */
export const notesOf = ({ notes, candidates }) => notes.filter((note) => candidates.includes(note));

/** The small digits of a cell: the player's notes or, if it has none, its candidates on request. */
function marksOf(cell, withCandidates) {
  const notes = notesOf(cell);
  if (notes.length || !withCandidates) return { kind: "notes", digits: notes };
  return { kind: "candidates", digits: cell.candidates };
}

function describe(index, { digit, source }, marks, contradicted) {
  const marked = marks.digits.length ? `, ${marks.kind} ${marks.digits.join(" ")}` : "";
  const content = digit ? `${digit}, ${source.toLowerCase()}` : `empty${marked}`;
  return `${cellName(squareOf(index))}: ${content}${contradicted ? ", contradiction" : ""}`;
}

function shareAUnit(one, other) {
  const band = (n) => Math.ceil(n / 3);
  const sameBox = band(one.row) === band(other.row) && band(one.column) === band(other.column);
  return sameBox || one.row === other.row || one.column === other.column;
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

/** A lost mark stays in place, so that it can fade. */
function drawMarks(element, { kind, digits }) {
  if (digits.length && !element.firstChild) {
    element.append(...DIGITS.map((digit) => h("span", { "data-digit": digit })));
  }
  element.dataset.kind = kind;
  for (const [at, mark] of [...element.children].entries()) {
    setFlag(mark, "data-left", digits.includes(at + 1));
  }
}

/** `place` gets `{row, column, digit}`, and so does `note`, on a board that takes notes. */
export function sudokuBoard(gridRoot, keypadRoot, place, note) {
  let cells = plainCells();
  let selected = 0;
  let playable = false;
  let noting = false;
  const elements = cells.map((_, index) => cellElement(() => select(index)));
  const rows = DIGITS.map((row) => h("div", { role: "row" }, elements.slice(9 * row - 9, 9 * row)));
  const grid = h("div", { class: "grid", role: "grid", "aria-label": "Sudoku", onkeydown }, rows);
  const showKeys = keypad(keypadRoot, enter);
  const focus = () => elements[selected].focus({ preventScroll: true });
  gridRoot.append(grid);

  function enter(digit, asNote = noting) {
    if (playable) (asNote ? note : place)?.({ ...squareOf(selected), digit });
  }

  function onkeydown(event) {
    const step = stepFrom(squareOf(selected), event);
    if (!step) return;
    event.preventDefault();
    select(indexOf(step));
    elements[selected].focus();
  }

  /** If the focus is in the grid, it goes along: keys must act on the cell that looks chosen. */
  function select(index) {
    selected = index;
    const { digit } = cells[index];
    for (const [other, element] of elements.entries()) {
      element.tabIndex = other === index ? 0 : -1;
      element.ariaSelected = other === index;
      setFlag(element, "data-aligned", shareAUnit(squareOf(other), squareOf(index)));
      setFlag(element, "data-same", digit !== null && cells[other].digit === digit);
    }
    showKeys(cells, playable, noting && notesOf(cells[index]));
    if (grid.contains(document.activeElement)) focus();
  }

  function drawCell(index, marks, delay, contradicted) {
    const [element, cell] = [elements[index], cells[index]];
    const [small, old] = element.children;
    element.style.setProperty("--delay", `${delay ?? 0}ms`);
    element.ariaLabel = describe(index, cell, marks, contradicted);
    setFlag(element, "data-source", cell.source);
    setFlag(element, "data-contradiction", contradicted);
    drawMarks(small, marks);
    if (delay === undefined && old.textContent === String(cell.digit ?? "")) return;
    const look = delay === undefined ? "digit" : "digit arriving";
    old.replaceWith(h("span", { class: look, "aria-hidden": "true" }, cell.digit));
  }

  function highlight(pattern = [], answer = null) {
    for (const [at, element] of elements.entries()) {
      setFlag(element, "data-pattern", pattern.map(indexOf).includes(at));
      setFlag(element, "data-hint", answer && indexOf(answer) === at);
    }
  }

  return {
    /** The placements of `waves` appear a wave at a time; `contradicted` lists squares. */
    show(next, { waves = [], contradicted = [], solved, candidates, ...standing }) {
      if (next.some((cell, index) => cell.digit !== cells[index].digit)) highlight();
      [cells, playable, noting] = [next, standing.playable, standing.noting];
      const pace = Math.min(WAVE_MS, LONGEST_CASCADE_MS / waves.length);
      const delays = new Map(waves.flatMap((wave, n) => wave.map((at) => [indexOf(at), n * pace])));
      const marked = contradicted.map(indexOf);
      for (const [index, cell] of cells.entries()) {
        drawCell(index, marksOf(cell, candidates), delays.get(index), marked.includes(index));
      }
      setFlag(grid, "data-solved", solved);
      select(selected);
    },
    selectFirstEmpty() {
      const empty = cells.findIndex((cell) => !cell.digit);
      select(Math.max(empty, 0));
    },
    /** Mark the squares of a hint's pattern, and choose the square of its answer if one is given. */
    point(pattern, answer) {
      highlight(pattern, answer);
      if (answer) select(indexOf(answer));
      reveal(gridRoot);
    },
    stopPointing: () => highlight(),
    selection: () => squareOf(selected),
    focus,
    onKey(event) {
      // Wherever the focus was left, the arrows lead back into the grid.
      if (event.key.startsWith("Arrow")) onkeydown(event);
      if (modified(event) || event.repeat) return;
      // The character comes first, as some layouts type their digits with Shift.
      if (/^[1-9]$/.test(event.key)) enter(Number(event.key));
      else if (event.shiftKey && /^Digit[1-9]$/.test(event.code)) {
        enter(Number(event.code.at(-1)), true);
      }
    },
  };
}
