// The writes that this browser has asked a wallet to send, and the polling that follows them.
//
// A write is stored before the wallet is asked, so no reload can lose one that was sent:
//   {intent, review, terms, last, deadline}  what was reviewed
//   turn     its place in the order in which the wallet was asked
//   flight   the server's trail to the transaction; it has no hash until one is known
//   outcome  the last answer, less its record
//   account  the wallet that was asked
//   decided  when the verdict last changed
//   late     the wallet sent it after the deadline
//   doubt    the wallet's error, if that leaves open whether it sent
//   pooled   the node has held a transaction with its nonce, and no later write explains that
//   aside    the user no longer waits for it
//   seen     the user has seen its verdict

import { post, serverBack } from "../lib/api.js";
import { signal } from "../lib/flow.js";
import * as storage from "../lib/storage.js";
import { chainReplaced, deployment, isSameChain, startingOver } from "./deployment.js";

const FOLDER = `write.${deployment?.id}.`;
const KEPT_WHEN_FINISHED = 5;
const TICK_MS = 400;
const EAGER_MS = 3000;
const PATIENT_MS = 12_000;
const REORG_WATCH_MS = 60_000;
const REJECT_IT = "If your wallet still shows a request from before, reject it.";

const writes = new Map();
const looks = new WeakMap(); // what is not stored: {at, count, busy, record, trouble}

export const writesChanged = signal();
export const verdictReached = signal();

const keyOf = (write) => FOLDER + write.review.digest;

const turnOf = (write) => write?.turn ?? 0;

/** Newest first. A clock orders only those stored with no turn: two reviews can share a second. */
export const allWrites = () =>
  [...writes.values()].sort((a, b) => turnOf(b) - turnOf(a) || b.deadline - a.deadline);
export const nextTurn = () => turnOf(allWrites()[0]) + 1;
export const writesOf = (account) =>
  allWrites().filter((write) => write.account.toLowerCase() === account);
export const isKept = (write) => writes.has(keyOf(write));
export const lastLook = (write) => looks.get(write) ?? {};

export const nonceOf = ({ flight, review }) => flight.nonce ?? review.nonce;

/** Whether the node holds a transaction with a write's nonce that is not a later write's own. */
function isInPool(write, outcome) {
  const all = writesOf(write.account.toLowerCase());
  const later = all.slice(0, all.indexOf(write));
  return Boolean(outcome?.nonce_in_use) && !later.some((each) => nonceOf(each) === nonceOf(write));
}

/**
 * A verdict, unless nothing shows that the wallet has sent anything. It is then "asked", and
 * "unsent" once the player has moved on and its nonce has gone to another transaction.
 */
export function standing(write) {
  const verdict = write.outcome?.verdict ?? "pending";
  if (write.flight.hash) return verdict;
  if (verdict === "replaced" && write.aside && !write.pooled) return "unsent";
  return verdict === "pending" && !isInPool(write, write.outcome) ? "asked" : verdict;
}

export const isOpen = (write) => ["asked", "pending"].includes(standing(write));

/** The write that holds an account up: another would race it, and one of them would waste gas. */
export const awaited = (account) =>
  writesOf(account).find((write) => isOpen(write) && !write.aside);

/**
 * Earlier attempts at an intent that nobody waits for, and that may yet be mined or were mined
 * unnoticed. A retry with another nonce than theirs would be paid for as well.
 */
export function loose(account, intent) {
  const same = (write) => JSON.stringify(write.intent) === JSON.stringify(intent);
  const unknown = (write) => isUnsettled(write) || (standing(write) === "matched" && !write.seen);
  const left = (write) => write.aside || standing(write) === "reorged";
  return writesOf(account).filter((write) => same(write) && left(write) && unknown(write));
}

export function keep(write, changes = {}) {
  writes.set(keyOf(write), Object.assign(write, changes));
  storage.save(keyOf(write), write);
  writesChanged.emit();
}

export function forget(write) {
  writes.delete(keyOf(write));
  storage.remove(keyOf(write));
  writesChanged.emit();
}

export async function look(write) {
  const asked = write.flight;
  const { count = 0, ...before } = lastLook(write);
  looks.set(write, { ...before, count: count + 1, busy: true });
  try {
    const answer = await post("/chain/outcome", { review: write.review, flight: asked });
    const news = answer.verdict !== write.outcome?.verdict;
    if (news && !(await isSameChain())) return;
    if (write.flight === asked && isKept(write)) learn(write, answer);
  } catch (error) {
    looks.get(write).trouble = error.message;
  }
  Object.assign(looks.get(write), { busy: false, at: Date.now() });
  writesChanged.emit();
}

function learn(write, { flight, record, ...outcome }) {
  Object.assign(looks.get(write), { record, trouble: null });
  // A send that was given up for failed has turned up, and is waited for like any other.
  if (!write.pooled && isInPool(write, outcome)) {
    Object.assign(write, { pooled: true, aside: write.aside && !write.doubt });
  }
  if (outcome.verdict === (write.outcome?.verdict ?? "pending")) {
    return keep(write, { flight, outcome });
  }
  keep(write, { flight, outcome, decided: Date.now(), seen: false });
  for (const earlier of matchedBy(outcome.transaction_hash).slice(1)) forget(earlier);
  for (const old of allWrites().filter(isFinished).slice(KEPT_WHEN_FINISHED)) forget(old);
  verdictReached.emit();
}

/** A send that failed and its retry are both matched by the one transaction. */
const matchedBy = (hash) =>
  allWrites().filter(
    ({ outcome }) => outcome?.verdict === "matched" && outcome.transaction_hash === hash,
  );

const isUnsettled = (write) => isOpen(write) || standing(write) === "reorged";
const isFinished = (write) => write.seen && !isUnsettled(write);

function isDue(write) {
  const { at = 0, count = 0, busy } = lastLook(write);
  const watched = isUnsettled(write) || at - write.decided < REORG_WATCH_MS;
  const soon = isOpen(write) && (!write.aside || write.pooled || Date.now() < write.deadline);
  const pause = soon ? Math.min(count * TICK_MS, EAGER_MS) : PATIENT_MS;
  return watched && !busy && Date.now() - at >= pause;
}

/** Take a write from storage, where an earlier page or another tab put it. */
function adopt(key) {
  const stored = storage.load(key);
  const before = writes.get(key)?.outcome?.verdict;
  if (stored) writes.set(key, Object.assign(writes.get(key) ?? {}, stored));
  else writes.delete(key);
  writesChanged.emit();
  if (stored?.outcome?.verdict !== before) verdictReached.emit();
}

/** Every local chain is a new deployment, and full storage could not take the next write. */
function clearOtherDeployments() {
  for (const key of storage.keysUnder("write.")) {
    const write = !key.startsWith(FOLDER) && storage.load(key);
    if (write && isFinished(write)) storage.remove(key);
  }
}

const isInTheWallet = (write) => standing(write) === "asked";

/** A request that the wallet still shows can be sent to the new chain, so it is still followed. */
function leaveWithTheOldChain(write) {
  if (isInTheWallet(write)) keep(write, { aside: true });
  else forget(write);
}

if (deployment) {
  clearOtherDeployments();
  storage.keysUnder(FOLDER).forEach(adopt);
  storage.watchUnder(FOLDER, adopt);
  chainReplaced.on(() => allWrites().forEach(leaveWithTheOldChain));
  startingOver.on(() => allWrites().some(isInTheWallet) && storage.leaveNote(REJECT_IT));
  serverBack.on(() =>
    allWrites()
      .filter((write) => lastLook(write).trouble)
      .forEach(look),
  );
  setInterval(() => allWrites().filter(isDue).forEach(look), TICK_MS);
}
