// Requests that may have to read many blocks of events.

import { get } from "../lib/api.js";
import { h, say } from "../lib/dom.js";

const ASK_MS = 700;

/**
 * `ask(query)` makes the request. Its progress shows in `notice` while `isWanted()`; after that
 * nobody asks after the scan, and the server gives it up.
 */
export async function scanning(ask, notice, isWanted) {
  const name = crypto.randomUUID();
  let running = true;
  async function report() {
    const blocks = isWanted() && (await get(`/chain/scans/${name}`).catch(() => null));
    if (!(blocks && running && isWanted())) return;
    const label = `${blocks.done.toLocaleString("en")} of ${blocks.total.toLocaleString("en")} blocks`;
    const bar = h("progress", {
      value: blocks.done,
      max: blocks.total,
      "aria-label": "Blocks read",
    });
    // Off, or a screen reader would read out every step.
    say(notice, "Reading the events…", "busy", h("small", { "aria-live": "off" }, label), bar);
  }
  const timer = setInterval(report, ASK_MS);
  try {
    return await ask(`?scan=${name}`);
  } finally {
    running = false;
    clearInterval(timer);
    if (isWanted() && notice.querySelector("progress")) say(notice);
  }
}
