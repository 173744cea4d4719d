"""A browser wallet that signs for a real node. As in an extension, a dialog outlives a reload."""

import json
import time
from pathlib import Path

from eth_account import Account

from shiftora.devnode.accounts import DEVELOPMENT_ACCOUNTS

PLAYER, OTHER = DEVELOPMENT_ACCOUNTS[1:3]
INFO = {
    "uuid": "350670db-19fa-4704-a166-e52e178b59d2",
    "name": "Test Wallet",
    "rdns": "test.wallet",
    "icon": "data:image/svg+xml,<svg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 2 2'>"
    "<circle cx='1' cy='1' r='1' fill='orange'/></svg>",
}


class Wallet:
    def __init__(self, page, node, info=INFO):
        """With no `info`, it is `window.ethereum` and announces nothing."""
        self.page, self.node = page, node
        self.account, self.chain_id, self.authorized = PLAYER, 31337, False
        self.errors = {}
        """By method: what it fails with, once."""
        self.asked, self.dialogs = [], []
        page.context.expose_function("askWallet", self._answer)
        script = Path(__file__).with_name("wallet.js").read_text()
        page.context.add_init_script(f"{script}\ninstallWallet({json.dumps(info)});")

    def _answer(self, method, params):
        self.asked.append(method)
        if method in self.errors:
            return {"error": self.errors.pop(method)}
        if method == "eth_sendTransaction":
            self.dialogs.append(params[0])
            return {"dialog": True}
        if method == "wallet_switchEthereumChain":
            self.chain_id = int(params[0]["chainId"], 16)
            return {"result": None}
        if method == "eth_chainId":
            return {"result": hex(self.chain_id)}
        assert method in ("eth_accounts", "eth_requestAccounts")
        self.authorized |= method == "eth_requestAccounts"
        return {"result": [self.account.address.lower()] * self.authorized}

    def request(self):
        """The transaction in the open dialog, once there is one."""
        deadline = time.monotonic() + 45
        while not self.dialogs:
            assert time.monotonic() < deadline, "the wallet was not asked to send"
            self.page.wait_for_timeout(10)
        return self.dialogs[0]

    def signable(self):
        fields = self.request()
        return fields | {
            key: int(fields[key], 16) for key in fields.keys() - {"from", "to", "data"}
        }

    def approve(self, answer=None, **altered):
        """Sign and broadcast what was asked. The page gets the hash, or `answer` in its place."""
        self.sent = self.signable() | altered
        hash_ = self.broadcast(self.sent)
        self.close_dialog(answer or {"result": hash_})
        return hash_

    def replace(self, **altered):
        """Outbid the last transaction, as "speed up" and "cancel" do. The page is not told."""
        fees = {key: 3 * self.sent[key] for key in ("maxFeePerGas", "maxPriorityFeePerGas")}
        return self.broadcast(self.sent | fees | altered)

    def broadcast(self, fields):
        signed = Account.sign_transaction(fields, PLAYER.key).raw_transaction
        return self.node("eth_sendRawTransaction", signed.to_0x_hex())

    def close_dialog(self, answer):
        self.request()
        self.dialogs.pop(0)
        self.page.evaluate("(answer) => window.answerDialog?.(answer)", answer)

    def emit(self, event, value):
        self.page.evaluate("([event, value]) => emitFromWallet(event, value)", [event, value])
