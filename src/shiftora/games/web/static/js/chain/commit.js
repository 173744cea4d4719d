// Taking a practice game to the chain. That may need a wallet, another write's end, and two writes
// of its own, so the wish is stored and stays in sight until it is finished or dismissed.

import { $, button, fill, h } from "../lib/dom.js";
import { load, remove, save, watchUnder } from "../lib/storage.js";
import { wallet, walletChanged } from "../wallet/session.js";
import { chainReplaced, deployment } from "./deployment.js";
import { showResult } from "./result.js";
import { alreadyThere, openReview } from "./review.js";
import { allWrites, awaited, isOpen, standing, writesChanged, writesOf } from "./writes.js";

export const canCommit = Boolean(deployment?.contracts.sudoku);

const stored = () => (load("commit")?.deployment === deployment?.id ? load("commit") : null);

// {deployment, game, earlier}, where `earlier` has the digests of the reviews that came before it
let wish = stored();

function setWish(next) {
  wish = next;
  if (wish) save("commit", wish);
  else remove("commit");
  draw();
}

const reviewNext = () => openReview({ kind: "commit", game: wish.game });

const isPart = ({ intent, review }) =>
  intent.kind === "commit" && intent.game === wish.game && !wish.earlier.includes(review.digest);

const isMatchedPart = (write) => isPart(write) && standing(write) === "matched";

const isUnderWay = (write) => standing(write) === "pending" || (isOpen(write) && !write.aside);
const showButton = (write) => button("Show that write", () => showResult(write));

function nextStep() {
  const own = allWrites().find((write) => isPart(write) && isUnderWay(write));
  if (own) return ["Your practice game is being committed.", showButton(own)];
  if (!wallet.account) return ["Your practice game is ready to commit: connect a wallet."];
  const open = awaited(wallet.account);
  if (open) {
    const text = "Your practice game will be ready to commit once another write has ended.";
    return [text, showButton(open)];
  }
  if (writesOf(wallet.account).some(isMatchedPart)) {
    const text =
      "Your practice game is half committed: the puzzle is on chain, but not its digits.";
    return [text, button("Review the digits", reviewNext)];
  }
  return ["Your practice game is ready to commit.", button("Review it", reviewNext)];
}

function draw() {
  if (!wish) return fill($("#chain-commit"));
  if (allWrites().some((write) => write.last && isMatchedPart(write))) return setWish(null);
  const [text, action] = nextStep();
  const parts = [h("span", {}, text), action, button("Dismiss", () => setWish(null))];
  fill($("#chain-commit"), h("p", { class: "notice", "data-tone": "warn" }, parts));
}

export function commitGame(game) {
  const ended = allWrites().filter((write) => standing(write) === "matched");
  setWish({ deployment: deployment.id, game, earlier: ended.map(({ review }) => review.digest) });
  location.hash = "#chain/sudoku";
  const review = () => wallet.account && !awaited(wallet.account) && reviewNext();
  addEventListener("hashchange", review, { once: true }); // a change of view closes any dialog
}

walletChanged.on(draw);
writesChanged.on(draw);
chainReplaced.on(() => setWish(null));
alreadyThere.on(
  (intent) => intent.kind === "commit" && intent.game === wish?.game && setWish(null),
);
watchUnder("commit", () => {
  wish = stored();
  draw();
});
draw();
