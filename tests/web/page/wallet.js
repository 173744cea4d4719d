// The half of the test wallet that lives in the page. Its state and key are in wallet.py.

window.installWallet = (info) => {
  const events = new EventTarget();
  const listeners = new Map();
  const provider = {
    request: ({ method, params }) =>
      new Promise((resolve, reject) => {
        const settle = (answer) => (answer.error ? reject(answer.error) : resolve(answer.result));
        if (method === "eth_sendTransaction") window.answerDialog = settle;
        window.askWallet(method, params).then((answer) => answer.dialog || settle(answer));
      }),
    on(name, listener) {
      listeners.set(listener, ({ detail }) => listener(detail));
      events.addEventListener(name, listeners.get(listener));
    },
    removeListener: (name, listener) => events.removeEventListener(name, listeners.get(listener)),
  };
  window.emitFromWallet = (name, detail) => events.dispatchEvent(new CustomEvent(name, { detail }));
  if (!info) {
    window.ethereum = provider;
    return;
  }
  const detail = Object.freeze({ info, provider });
  const announce = () => dispatchEvent(new CustomEvent("eip6963:announceProvider", { detail }));
  addEventListener("eip6963:requestProvider", announce);
  announce();
};
