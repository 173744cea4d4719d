// Finding browser wallets: by EIP-6963, or else as window.ethereum.

import { signal } from "../lib/flow.js";

const announced = new Map();

export const discovered = signal();

/** Each is `{id, name, icon, provider}`. The id lasts across reloads; an EIP-6963 uuid does not. */
export function browserWallets() {
  if (announced.size || !window.ethereum?.request) return [...announced.values()];
  return [{ id: "window.ethereum", name: "Browser wallet", provider: window.ethereum }];
}

addEventListener("eip6963:announceProvider", ({ detail }) => {
  const { info, provider } = detail ?? {};
  if (!info?.uuid || !provider?.request || announced.has(info.uuid)) return;
  // The icon goes in an <img>, where an SVG cannot run scripts.
  const icon = /^\s*data:image\//.test(info.icon) && info.icon;
  const name = String(info.name || "Unnamed wallet").slice(0, 60);
  announced.set(info.uuid, { id: info.rdns || name, name, icon, provider });
  discovered.emit();
});
addEventListener("ethereum#initialized", () => discovered.emit());
dispatchEvent(new Event("eip6963:requestProvider"));
