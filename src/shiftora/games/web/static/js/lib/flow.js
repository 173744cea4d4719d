// Keeping asynchronous work in order.

/** Something that happens, and those who want to know. */
export function signal() {
  const listeners = [];
  return {
    on: (listener) => listeners.push(listener),
    emit(...values) {
      for (const listener of listeners) listener(...values);
    },
  };
}

const SLOW_MS = 300;

/**
 * Runs tasks one after another, so that quick input is neither lost nor reordered.
 * `busy` hears when a task has become slow, and when that task is over.
 */
export function queue(failed, busy) {
  let last = Promise.resolve();
  async function run(task) {
    const slow = setTimeout(busy, SLOW_MS, true);
    try {
      await task();
    } catch (error) {
      failed(error);
    }
    clearTimeout(slow);
    busy(false);
  }
  return (task) => {
    last = last.then(() => run(task));
  };
}

/** Runs `task` again and again while the page can be seen, and at once when it comes into sight. */
export function poll(task, pauseMs) {
  let running = false;
  async function run() {
    if (running || document.hidden) return;
    running = true;
    try {
      await task();
    } finally {
      running = false;
    }
  }
  setInterval(run, pauseMs);
  document.addEventListener("visibilitychange", run);
}

/** Follows only the promise that it was given last, so that a slow answer never covers a newer. */
export function newestOnly(answered, failed) {
  let newest;
  return (promise) => {
    newest = promise;
    return promise?.then(
      (answer) => promise === newest && answered(answer),
      (error) => promise === newest && failed(error),
    );
  };
}
