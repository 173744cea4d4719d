// Asks for a Sudoku: generated, pasted, uploaded or empty. The server reads and judges it.

import { get, post } from "../lib/api.js";
import { $, enable, fill, h, say } from "../lib/dom.js";
import { contentOf } from "../lib/files.js";
import { newestOnly } from "../lib/flow.js";
import { prefer, preferences } from "../lib/preferences.js";
import { count, sentence } from "../lib/words.js";
import { picture } from "./picture.js";

const dialog = $("#puzzle");
const form = $("#puzzle-form");
const notice = $("#puzzle-notice");
const fields = form.elements;
let asking = null;

export const generate = (difficulty) => get(`/puzzles/sudoku?difficulty=${difficulty}`);

/**
 * `use({givens, flaw, deductions}, closeIfWanted)` may throw instead: the dialog then says why.
 * `closeIfWanted()` is false if the player has cancelled in the meantime.
 */
export function askForPuzzle({ practice }, use) {
  asking = { use };
  for (const part of form.querySelectorAll("[data-practice]")) part.hidden = !practice;
  if (!practice && fields.source.value === "empty") fields.source.value = "generate";
  fields.difficulty.value = preferences().difficulty;
  showSource();
  enable($("#puzzle-start"), true);
  dialog.showModal();
}

const mode = () => (fields.source.value === "empty" ? "cascadeInEmptyGrid" : "cascadeInPuzzle");

function showSource() {
  for (const part of form.querySelectorAll("[data-source]")) {
    part.hidden = part.dataset.source !== fields.source.value;
  }
  fields.deductions.checked = preferences()[mode()];
  askForIndex(0);
  say(notice);
}

function askForIndex(size) {
  $("#puzzle-index").hidden = !size;
  Object.assign(fields.index, { disabled: !size, max: size, value: 1 });
  fill($("#puzzle-preview"));
  preview(size ? chosen() : null);
}

function drawPreview({ givens, flaw }) {
  const about = flaw ? sentence(flaw) : "One solution.";
  const caption = `${count(givens.replaceAll("0", "").length, "given")}. ${about}`;
  const parts = [picture({ board: givens, givens }), h("figcaption", { class: "aside" }, caption)];
  fill($("#puzzle-preview"), parts);
}

const preview = newestOnly(drawPreview, (error) =>
  fill($("#puzzle-preview"), h("figcaption", { class: "aside" }, error.message)),
);

async function content() {
  const whole =
    fields.source.value === "paste" ? new Blob([fields.text.value]) : fields.file.files[0];
  if (!whole) throw new Error("Choose a file first.");
  return await contentOf(whole, "Paste one puzzle from it.").catch((error) => {
    fields.file.value = ""; // or choosing the same name again would not count as a change
    throw error;
  });
}

async function chosen() {
  const source = fields.source.value;
  if (source === "empty") return {};
  if (source === "generate") return generate(fields.difficulty.value);
  const query = fields.index.disabled ? "" : `?index=${fields.index.valueAsNumber}`;
  return post(`/puzzles/sudoku${query}`, await content());
}

function explain(error) {
  const size = error.facts?.puzzles;
  if (!size || !fields.index.disabled) return say(notice, error.message, "bad");
  askForIndex(size);
  say(notice, `This is a collection of ${count(size, "puzzle")}. Choose one by its number.`);
  fields.index.focus();
  fields.index.select();
}

form.addEventListener("input", ({ target }) => {
  if (["source", "text", "file"].includes(target.name)) showSource();
  if (target.name === "index" && target.validity.valid) preview(chosen());
  if (target.name === "difficulty") prefer({ difficulty: target.value });
  if (target.name === "deductions") prefer({ [mode()]: target.checked });
});

form.addEventListener("submit", async (event) => {
  event.preventDefault();
  const mine = asking;
  const isWanted = () => mine === asking && dialog.open;
  function closeIfWanted() {
    if (!isWanted()) return false;
    dialog.close();
    return true;
  }
  enable($("#puzzle-start"), false);
  say(notice, "Preparing the puzzle…", "busy");
  try {
    const puzzle = await chosen();
    if (!isWanted()) return;
    await mine.use({ ...puzzle, deductions: fields.deductions.checked }, closeIfWanted);
  } catch (error) {
    if (isWanted()) explain(error);
  } finally {
    enable($("#puzzle-start"), true);
  }
});

$("#puzzle-cancel").addEventListener("click", () => dialog.close());
