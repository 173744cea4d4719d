// The review dialog: the only way to a wallet's signature.
//
//   loading → ready → checking → signing → the result dialog
//      └────────┴────────┴──────────┴───→ stopped, which only a new review leaves

import { post } from "../lib/api.js";
import { $, enable, fill, focusHeading, say, setFlag } from "../lib/dom.js";
import { signal } from "../lib/flow.js";
import { capital } from "../lib/words.js";
import { wrongChainMessage } from "../wallet/card.js";
import { explain, surelyUnsent } from "../wallet/errors.js";
import {
  askAgain,
  onWrongChain,
  send,
  switchChain,
  wallet,
  walletChanged,
} from "../wallet/session.js";
import { isSameChain } from "./deployment.js";
import { reviewWanted, showResult } from "./result.js";
import { reviewSheet } from "./review-sheet.js";
import { scanning } from "./scans.js";
import {
  awaited,
  forget,
  keep,
  look,
  loose,
  nextTurn,
  nonceOf,
  standing,
  writesChanged,
} from "./writes.js";

const LIFETIME_MS = 60_000;
const EXPIRED = "The review has expired";
const CHANGED = "The wallet’s account or network changed, so the review is void";

const dialog = $("#review");
const notice = $("#review-notice");

/** An intent needs no write, as the board is already what it asks for. */
export const alreadyThere = signal();

let current = null; // {intent, phase, offer, write, voided}

const isShown = (attempt) => attempt === current && dialog.open;

function enter(attempt, phase, message, tone) {
  attempt.phase = phase;
  if (!isShown(attempt)) return;
  const stopped = phase === "stopped";
  const focused = document.activeElement;
  $("#review-submit").hidden = stopped;
  $("#review-switch").hidden = !(stopped && onWrongChain());
  $("#review-again").hidden = !stopped || onWrongChain() || !wallet.account || attempt.hopeless;
  enable($("#review-submit"), phase === "ready");
  setFlag($("#review-body"), "data-void", stopped);
  $("#review-clock").hidden = stopped || !attempt.offer;
  if (focused.hidden) focusHeading(dialog);
  say(notice, message, tone);
}

/** Show what an intent would do. Nothing is signed before Submit. */
export async function openReview(intent) {
  if (awaited(wallet.account)) return showResult(awaited(wallet.account), true);
  const attempt = { intent };
  current = attempt;
  $("#review-title").textContent = "Preparing the review";
  fill($("#review-body"));
  if (!dialog.open) dialog.showModal();
  focusHeading(dialog);
  if (onWrongChain()) return refuse(attempt, wrongChainMessage());
  enter(attempt, "loading", "Reading the chain…", "busy");
  const isWanted = () => isShown(attempt) && attempt.phase === "loading";
  const earlier = loose(wallet.account, intent);
  try {
    if (!(await isSameChain())) return;
    const ask = (query) => post(`/chain/reviews${query}`, { account: wallet.account, intent });
    const answer = await scanning(ask, notice, isWanted);
    if (isWanted()) present(attempt, answer, earlier);
  } catch (error) {
    if (error.facts?.reason === "already there") alreadyThere.emit(intent);
    attempt.hopeless = error.status >= 400 && error.status < 500;
    refuse(attempt, error.message);
  }
}

function refuse(attempt, message) {
  if (isShown(attempt)) $("#review-title").textContent = "Nothing was sent";
  enter(attempt, "stopped", message, "bad");
}

function present(attempt, { seconds_left, ...offer }, earlier) {
  const { nonce } = offer.review;
  const rival = earlier.find((write) => nonceOf(write) !== nonce);
  if (rival) {
    dialog.close();
    return showResult(rival, true);
  }
  const deadline = Date.now() + 1000 * seconds_left;
  attempt.offer = { ...offer, intent: attempt.intent, account: offer.review.sender, deadline };
  $("#review-title").textContent = capital(offer.terms.action);
  fill($("#review-body"), reviewSheet(offer, wallet.source.name));
  const first = "This write starts the puzzle. The digits follow, with a review of their own.";
  const retry = `This takes the nonce of the earlier attempt, ${nonce}, so only one of them can be mined. If the wallet shows another nonce, reject it.`;
  enter(attempt, "ready", earlier.length ? retry : offer.last ? "" : first);
  tick();
}

/** Once the wallet has been asked, the page cannot take the request back. */
function invalidate(attempt, why) {
  if (attempt.voided || attempt.phase === "stopped") return;
  attempt.voided = why;
  if (attempt.phase !== "signing")
    return enter(attempt, "stopped", `${why}. Nothing was sent.`, "warn");
  const advice = "Reject the request in the wallet. If you approve it anyway, it is followed here.";
  enter(attempt, "signing", `${why}. ${advice}`, "warn");
}

function tick() {
  if (!dialog.open || !current.offer) return;
  const left = Math.max(current.offer.deadline - Date.now(), 0);
  const clock = $("#review-clock");
  clock.textContent = left ? `Expires in ${Math.ceil(left / 1000)} s` : "Expired";
  clock.style.setProperty("--left", left / LIFETIME_MS);
  if (!left) invalidate(current, EXPIRED);
}

async function submit(attempt) {
  enter(attempt, "checking", "Checking everything again…", "busy");
  let transaction;
  try {
    transaction = await post("/chain/recheck", { review: attempt.offer.review });
    if (!(await isSameChain())) return;
    await askAgain();
  } catch (error) {
    const phase = error.status === 409 || attempt.voided ? "stopped" : "ready";
    return enter(attempt, phase, `${explain(error)} Nothing was sent.`, "bad");
  }
  tick();
  if (!isShown(attempt) || attempt.phase !== "checking") return;
  if (awaited(wallet.account))
    return invalidate(attempt, "Another tab is sending from this wallet");
  await sign(attempt, transaction);
}

async function sign(attempt, transaction) {
  const write = { ...attempt.offer, turn: nextTurn(), flight: {} };
  attempt.write = write;
  keep(write);
  const waiting = wallet.source.development ? "Signing and sending…" : "Confirm in your wallet.";
  enter(attempt, "signing", waiting, "busy");
  try {
    const hash = await send(transaction, write.review);
    const late = standing(write) === "asked" && Date.now() > write.deadline;
    keep(write, { flight: { hash }, late, aside: false });
    look(write);
  } catch (error) {
    if (!surelyUnsent(error)) return keep(write, { doubt: explain(error), aside: true });
    forget(write);
    const phase = attempt.voided || error.status === 409 ? "stopped" : "ready";
    enter(attempt, phase, `${explain(error)} Nothing was sent.`, "warn");
  }
}

// The chain may show the transaction before the wallet answers; some wallets never do.
writesChanged.on(() => {
  const write = dialog.open && current.phase === "signing" && current.write;
  if (!write || (standing(write) === "asked" && !write.doubt)) return;
  dialog.close();
  showResult(write);
});

walletChanged.on(() => {
  if (!dialog.open) return;
  invalidate(current, CHANGED);
  if (current.phase === "stopped")
    enter(current, "stopped", `${CHANGED}. Nothing was sent.`, "warn");
});

$("#review-submit").addEventListener("click", () => submit(current));

$("#review-switch").addEventListener("click", async () => {
  const attempt = current;
  enter(attempt, "stopped", "Waiting for the wallet…", "busy");
  try {
    await switchChain();
    if (isShown(attempt)) openReview(attempt.intent);
  } catch (error) {
    enter(attempt, "stopped", explain(error), "bad");
  }
});

$("#review-again").addEventListener("click", () => openReview(current.intent));
$("#review-close").addEventListener("click", () => dialog.close());
reviewWanted.on(openReview);
setInterval(tick, 250);
