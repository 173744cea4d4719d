// A wallet's errors in plain words: EIP-1193, EIP-1474, and the customary 4902.

import { Problem } from "../lib/api.js";

const NO_SUCH_REQUEST = "The wallet does not support this request. Do it in the wallet itself.";

const MEANINGS = new Map([
  [4001, "You declined in the wallet."],
  [4100, "The wallet has not authorized this page. Unlock it, or connect again."],
  [4200, NO_SUCH_REQUEST],
  [4900, "The wallet has lost its connection. Check its network settings."],
  [4901, "The wallet is not connected to this network. Check its network settings."],
  [
    4902,
    "The wallet does not know this network. Add it in the wallet, with an RPC URL of your own.",
  ],
  [-32002, "The wallet already has a request open, or its node did not answer. Check the wallet."],
  [-32601, NO_SUCH_REQUEST],
]);

// A connection can be lost just after a broadcast, so 4900 and 4901 are not among these. Nor is
// -32002, "resource unavailable": a busy wallet sends it, but so does geth when a request times out.
const BEFORE_SIGNING = [4001, 4100, 4200, 4902, -32601, -32602];

/** Wallets wrap the telling code in others, most often in -32603. The innermost comes first. */
function layers(error, depth = 0) {
  if (!error || typeof error !== "object" || depth > 4) return [];
  const inner = [error.data, error.originalError, error.cause, error.error];
  return [...inner.flatMap((each) => layers(each, depth + 1)), error];
}

const codes = (error) => layers(error).map((layer) => Number(layer.code));

export function explain(error) {
  if (error instanceof Problem) return error.message;
  const known = codes(error).find((code) => MEANINGS.has(code));
  if (known) return MEANINGS.get(known);
  const said = layers(error).find((layer) => layer.message)?.message ?? error;
  return `The wallet reported an error: “${String(said).slice(0, 200)}”.`;
}

/** Whether an error from a send rules out that the transaction went out. */
export function surelyUnsent(error) {
  if (error instanceof Problem) return error.status >= 400 && error.status < 500;
  return codes(error).some((code) => BEFORE_SIGNING.includes(code));
}
