// The card in which a wallet is connected, and brought to the right network.

import { deployment } from "../chain/deployment.js";
import { $, button, fill, h, say } from "../lib/dom.js";
import { discovered } from "./discovery.js";
import { explain } from "./errors.js";
import {
  connect,
  disconnect,
  onWrongChain,
  sources,
  switchChain,
  wallet,
  walletChanged,
} from "./session.js";

const DEVELOPMENT = "Its key is public and its ether is play money. The server signs for it.";

const notice = $("#wallet-notice");

export function wrongChainMessage() {
  const where = wallet.chainId ? `is on chain ${wallet.chainId}` : "is not connected to a network";
  return `The wallet ${where}, but the contracts are on ${deployment.network}.`;
}

const switchButton = () => onWrongChain() && button("Switch network", () => attempt(switchChain));

function showStanding() {
  if (onWrongChain()) say(notice, wrongChainMessage(), "warn", switchButton());
  else say(notice);
}

async function attempt(action) {
  say(notice, "Waiting for the wallet…", "busy");
  try {
    await action();
    showStanding();
  } catch (error) {
    say(notice, explain(error), "bad", switchButton());
  }
}

const icon = (source) => source.icon && h("img", { src: source.icon, alt: "", class: "icon" });

function choice(source) {
  const attributes = {
    type: "button",
    class: source === sources()[0] && "primary",
    onclick: () => attempt(() => connect(source)),
  };
  const label = source.development ? "Use the development account" : `Connect ${source.name}`;
  return [
    h("button", attributes, icon(source), label),
    source.development && h("p", { class: "aside" }, DEVELOPMENT),
  ];
}

function choices() {
  if (sources().length) return sources().flatMap(choice);
  const missing = "No browser wallet was found. Install or unlock one, then reload.";
  return h("p", { class: "aside" }, missing);
}

function connected({ source, account }) {
  return [
    h(
      "div",
      { class: "spread" },
      h("strong", { class: "row" }, icon(source), source.name),
      button("Disconnect", disconnect, { class: "quiet" }),
    ),
    h("code", { class: "address" }, account),
    source.development && h("p", { class: "aside" }, DEVELOPMENT),
  ];
}

function draw() {
  fill($("#wallet"), wallet.account ? connected(wallet) : choices());
}

discovered.on(draw);
walletChanged.on(draw);
walletChanged.on(showStanding);
draw();
