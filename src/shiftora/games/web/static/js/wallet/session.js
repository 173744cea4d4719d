// The wallet in use: which one, its account and its chain. The page never sees a key.

import { deployment } from "../chain/deployment.js";
import { post } from "../lib/api.js";
import { signal } from "../lib/flow.js";
import { load, remove, save } from "../lib/storage.js";
import { browserWallets, discovered } from "./discovery.js";

export const wallet = { source: null, account: null, chainId: null };
export const walletChanged = signal();

/** Under --local-chain the server signs for this account; it answers only the two questions. */
const development = deployment?.development_account && {
  id: "development",
  name: "Development account",
  development: true,
  provider: {
    request: async ({ method }) =>
      method === "eth_chainId" ? deployment.chain_id : [deployment.development_account],
  },
};

export const sources = () => [development, ...browserWallets()].filter(Boolean);

export const onWrongChain = () =>
  Boolean(deployment && wallet.account) && wallet.chainId !== deployment.chain_id;

function update(changes) {
  if (Object.entries(changes).every(([key, value]) => wallet[key] === value)) return;
  Object.assign(wallet, changes);
  walletChanged.emit();
}

const first = (accounts) => accounts?.[0]?.toLowerCase() ?? null;

const EVENTS = {
  accountsChanged: (accounts) => update({ account: first(accounts) }),
  chainChanged: (chainId) => update({ chainId: Number(chainId) }),
  connect: (info) => info?.chainId && update({ chainId: Number(info.chainId) }),
  disconnect: () => update({ chainId: null }),
};

function listen(provider, method) {
  for (const [name, listener] of Object.entries(EVENTS)) provider?.[method]?.(name, listener);
}

async function ask({ provider }, method) {
  const account = first(await provider.request({ method }));
  return { account, chainId: Number(await provider.request({ method: "eth_chainId" })) };
}

function adopt(source, state) {
  listen(wallet.source?.provider, "removeListener");
  listen(source?.provider, "on");
  update({ source, ...state });
}

export async function connect(source) {
  const state = await ask(source, "eth_requestAccounts");
  if (!state.account) throw new Error("it shared no account");
  save("wallet", source.id);
  adopt(source, state);
}

export function disconnect() {
  remove("wallet");
  adopt(null, { account: null, chainId: null });
}

/** Not every wallet announces a change, so ask before anything depends on it. */
export async function askAgain() {
  const { source } = wallet;
  const state = await ask(source, "eth_accounts");
  if (source === wallet.source) update(state);
}

/** EIP-3326. The page cannot offer to add the chain, because that would take an RPC URL. */
export async function switchChain() {
  const params = [{ chainId: `0x${deployment.chain_id.toString(16)}` }];
  await wallet.source.provider.request({ method: "wallet_switchEthereumChain", params });
  await askAgain();
}

/** Resolves to the transaction's hash, or to null if the wallet's answer is not one. */
export async function send(transaction, review) {
  const { provider } = wallet.source;
  const hash = wallet.source.development
    ? (await post("/chain/development/submit", { review })).transaction_hash
    : await provider.request({ method: "eth_sendTransaction", params: [transaction] });
  return /^0x[0-9a-f]{64}$/i.test(hash) ? hash.toLowerCase() : null;
}

/** After a reload, take up the last wallet again if it still shares an account. No dialog opens. */
async function resume() {
  const source = sources().find(({ id }) => id === load("wallet"));
  const state = source && (await ask(source, "eth_accounts").catch(() => null));
  if (state?.account && !wallet.source) adopt(source, state);
}

discovered.on(resume);
resume();
