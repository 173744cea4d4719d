// What survives a reload. A browser may refuse storage; the page then works until it is closed.
// The keys are `tiles`, `sudoku`, `time.GAME`, `wallet`, `chain`, `commit`, and for each write,
// from before the wallet is asked, `write.DEPLOYMENT.DIGEST`. Each holds {version, value}.

const PREFIX = "shiftora.";
const VERSION = 2;

/** A write's review stays as it was, since its digest binds it. The server reads any version. */
function fromVersion1(key, value) {
  return key.startsWith("write.") ? { ...value, account: value?.review?.account } : value;
}

function attempt(action) {
  try {
    return action();
  } catch {
    return null;
  }
}

/** Null also for a value that is damaged or of a later version, which is left as it is. */
export function load(key) {
  const stored = attempt(() => JSON.parse(localStorage.getItem(PREFIX + key)));
  if (stored?.version === 1) return fromVersion1(key, stored.value);
  return stored?.version === VERSION ? stored.value : null;
}

export function save(key, value) {
  attempt(() => localStorage.setItem(PREFIX + key, JSON.stringify({ version: VERSION, value })));
}

export function remove(key) {
  attempt(() => localStorage.removeItem(PREFIX + key));
}

export function keysUnder(start) {
  const keys = attempt(() => Object.keys(localStorage)) ?? [];
  return keys.filter((key) => key.startsWith(PREFIX + start)).map((k) => k.slice(PREFIX.length));
}

/** Hear of the keys under `start` that another tab changes. */
export function watchUnder(start, changed) {
  addEventListener("storage", ({ key }) => {
    if (key?.startsWith(PREFIX + start)) changed(key.slice(PREFIX.length));
  });
}

/** Add to the message for the next page that this tab loads. */
export function leaveNote(text) {
  const note = `${takeNote() ?? ""} ${text}`.trim();
  attempt(() => sessionStorage.setItem(`${PREFIX}note`, note));
}

export function takeNote() {
  const text = attempt(() => sessionStorage.getItem(`${PREFIX}note`));
  attempt(() => sessionStorage.removeItem(`${PREFIX}note`));
  return text;
}
