// The server's deployment, or null. It is the one switch for every chain read and write.
//
// A page belongs to one deployment on one chain. When either is replaced, it loads afresh and says so.

import { get } from "../lib/api.js";
import { $, button, focusHeading, say } from "../lib/dom.js";
import { poll, signal } from "../lib/flow.js";
import { leaveNote, load, remove, save, takeNote } from "../lib/storage.js";

export const CHECK_MS = 2000;
const NEW_CHAIN =
  "The chain is new: it was restarted, so the boards and writes from before are gone.";

const notice = $("#news");
let leaving = false;

async function firstAnswer() {
  try {
    return await get("/deployment");
  } catch (error) {
    say(notice, error.message, "bad");
    await new Promise((resolve) => setTimeout(resolve, CHECK_MS));
    return firstAnswer();
  }
}

export const deployment = await firstAnswer();
export const chainReplaced = signal();
export const startingOver = signal();

const isLocal = (described) => Boolean(described?.development_account);
const remembered = load("chain");
let genesis = remembered?.id === deployment?.id ? remembered?.genesis : null;

function startOver(why) {
  leaving = true;
  leaveNote(why);
  startingOver.emit();
  // Text that is being typed into the puzzle dialog would be lost.
  if ($("#puzzle").open) $("#puzzle").addEventListener("close", () => location.reload());
  else location.reload();
}

function whatChanged(now) {
  if (!now) return "The server was restarted with no deployment, so only practice is left.";
  if (isLocal(now) && isLocal(deployment)) return NEW_CHAIN;
  return `The server was restarted with ${deployment ? "another" : "a"} deployment: ${now.network}.`;
}

async function isSameDeployment() {
  const now = await get("/deployment");
  if (!leaving && now?.id !== deployment?.id) startOver(whatChanged(now));
  return !leaving;
}

/** False if this page's chain is gone. A test chain can be restarted behind the same manifest. */
export async function isSameChain() {
  if (!(await isSameDeployment())) return false;
  const { hash } = await get("/chain/genesis");
  if (leaving || !hash || hash === genesis) return !leaving;
  // The server may have been restarted between the two questions.
  if (!(await isSameDeployment())) return false;
  // Another look may have learned this very hash in the meantime.
  if (genesis && genesis !== hash) {
    chainReplaced.emit();
    startOver(NEW_CHAIN);
  }
  genesis = hash;
  save("chain", { id: deployment.id, genesis, local: isLocal(deployment) });
  return !leaving;
}

function dismiss() {
  say(notice);
  focusHeading($("main"));
}

// The server's own chain may have been restarted while no page was open to see it.
const missedRestart = remembered?.local && isLocal(deployment) && remembered.id !== deployment.id;
if (missedRestart) remove("chain");
const note = takeNote() ?? (missedRestart ? NEW_CHAIN : null);
say(notice, note ?? "", "warn", note && button("Dismiss", dismiss));
// A server that is down is reported by whatever needs it.
poll(() => isSameDeployment().catch(() => null), CHECK_MS);
