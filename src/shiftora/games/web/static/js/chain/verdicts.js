// What a write's standing means for the player.

import { sentence } from "../lib/words.js";
import { standing } from "./writes.js";

const UNSENT = "This was not sent, and cost nothing. Its nonce has gone to a later transaction.";
const ADVICE = {
  pending: "It is still followed if you reload, or speed it up or cancel it in the wallet.",
  diverged: "Look at the board before you go on.",
  reverted: "Its gas was paid. A new review starts from the board as it is now.",
  replaced: "The wallet cancelled this write or sent another in its place.",
  reorged: "It may be mined again, and is still followed.",
};

/** The node holds a transaction with the write's nonce, under another hash than the page knows. */
function underAnotherHash({ flight, doubt }) {
  const waiting = "A transaction with its nonce is waiting to be mined";
  if (!flight.hash)
    return `${doubt ?? ""} ${waiting}, so it seems to have been sent${doubt ? " anyway" : ""}.`;
  return `${waiting}: the wallet has sped this write up, or cancelled it. The block will tell which.`;
}

export function meaning(write) {
  if (standing(write) === "unsent") return `${UNSENT} ${write.doubt ?? ""}`;
  if (standing(write) === "pending" && write.outcome?.under_another_hash)
    return underAnotherHash(write);
  if (standing(write) !== "asked") {
    const reason = sentence(write.outcome?.transaction_hash ? write.outcome.reason : "it was sent");
    return `${reason} ${ADVICE[standing(write)] ?? ""}`;
  }
  const followed = "If it was sent anyway, it will show here.";
  if (write.doubt) return `${write.doubt} ${followed}`;
  if (Date.now() > write.deadline) {
    return `The review has expired. If the wallet still shows the request, reject it. ${followed}`;
  }
  return "The wallet was asked to send this. Once you approve it there, it will show here.";
}
