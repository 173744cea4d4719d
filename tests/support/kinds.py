"""Every kind of transaction, behind one interface. A kind that joins `KINDS` gets every guarantee.

Each runs on the `shop` network.
"""

import json
import shutil

from shiftora.workflows.store.records import records_beside
from tests.support.cli import shiftora
from tests.support.network import OTHER, WALLET
from tests.support.protocol import Steps
from tests.support.safe import Safe


class Killed(BaseException):
    """Nothing catches this, so the command stops dead, as at a power cut."""


class Write:
    """One command that reviews and sends."""

    documents = ("record", "review")
    """The rows of the manual's table of what no chain can attest."""

    def __init__(self, *command):
        self.command = command

    def prepare(self, net):
        """Whatever comes before the command that sends."""
        self.command = [net.at(each) if each == "Helper" else each for each in self.command]

    def run(self, net, *flags):
        return net.write(*self.command, *flags)

    def broadcast(self, net):
        """While nothing is mined. `conclude` then gives the verdict."""
        assert self.run(net, "--timeout", 0).status == 3

    def conclude(self, net):
        return self.run(net)

    def hash_in(self, run):
        return run.json["transaction_hash"]

    def record(self, net, run):
        return run.json["record"]

    def approval(self, net):
        """A new file that `verify --against` takes, for the same request."""
        return net.review(*self.command)


class Replaced(Write):
    """A write that gets stuck, and is mined as its `speed-up`."""

    def run(self, net, *flags):
        if flags or net.nonce() != self.nonce:
            return super().run(net, *flags)
        net.stop_mining()
        super().run(net, "--timeout", 0)
        net.proxy.on("eth_sendRawTransaction", lambda _, go: (go(), net.resume_mining())[0])
        net.write("speed-up")
        return super().run(net)

    def prepare(self, net):
        self.nonce = net.nonce()


class BySafe(Write):
    """A call that a Safe makes `times` in one batch. Shiftora only reviews and verifies it."""

    def __init__(self, *command, relayed=False, times=2):
        self.command, self.relayed, self.times = command, relayed, times

    def prepare(self, net):
        self.safe = Safe(net, l2=self.relayed)

    def run(self, net):
        self.broadcast(net)
        return self.conclude(net)

    def broadcast(self, net):
        self.review, safe = self.approval(net), self.safe
        batch = shiftora("export", *[self.review] * self.times, "--format", "safe").json
        signed = safe.signed(safe.action(batch))
        self.hash = safe.relay(signed) if self.relayed else safe.send(signed, gas=1_000_000)

    def conclude(self, net):
        against = ["--against", self.review] * self.times
        return net.run("verify", self.hash, *against, "--out", "record.json")

    def approval(self, net):
        assert net.run(*self.command, "--sender", self.safe.address, "--out", "r.json").status == 0
        return net.folder / "r.json"


class Creation:
    """A preview of one contract, which `deploy` sends."""

    documents = ("record", "release")

    def __init__(self, *flags):
        self.flags = flags

    def prepare(self, net):
        shutil.copy(net.folder / "contracts/Shop.vy", net.folder / "contracts/Branch.vy")
        self.preview = self.approval(net)

    def run(self, net, *flags):
        digest = json.loads(self.preview.read_text())["digest"]
        command = "deploy", self.preview, "--authorize", digest, "--out", net.manifest
        return net.run(*command, *net.signer, *flags)

    broadcast, conclude = Write.broadcast, Write.conclude

    def hash_in(self, run):
        deployed = run.json["contracts"]["Branch"] if run.status == 0 else run.json
        return deployed["transaction_hash"]

    def record(self, net, run):
        return records_beside(net.manifest) / f"{self.hash_in(run)}.json"

    def approval(self, net):
        path = net.folder / f"preview-{net.nonce()}.json"
        arguments = "Branch", "--args", '{"Branch": [3]}', "--sender", WALLET.address, *self.flags
        run = shiftora("preview", *arguments, "--rpc", net.proxy.url, "--out", path)
        assert run.status == 0, run.err
        return path


class ScriptStep(Creation):
    """A call in the preview of a script."""

    def __init__(self, signature, *args, value=0):
        self.call, self.value = (signature, *args), value

    def prepare(self, net):
        self.preview = self.approval(net)

    def hash_in(self, run):
        return run.json.get("transaction_hash") or run.json["releases"][-1]["transactions"][0]

    def approval(self, net):
        steps = Steps(net)
        steps.call(net.at("Shop"), *self.call, value=self.value)
        return steps.previewed(name=f"preview-{net.nonce()}.json").path


SETTLE = "send", "Shop", "settle", "--value", "5wei"

KINDS = {
    "rules": Write("tiles", "reset"),
    "simulation": Write("send", "Shop", "pay", OTHER.address, 5),
    "silent call": Write(*SETTLE),
    "two emitters": Write("send", "Shop", "shift_with", "Helper"),
    "ether and time": Write("send", "Shop", "reserve", "--value", "1gwei"),
    "creation": Creation(),
    "salted creation": Creation("--salt", "07"),
    "script's step": ScriptStep("pay(address,uint256)", OTHER.address, 5),
    "replacement": Replaced("send", "Shop", "pay", OTHER.address, 5),
}
SENT_BY_OTHERS = {
    "safe": BySafe("send", "Shop", "reserve", "--value", "1gwei"),
    "relayed safe": BySafe("send", "Shop", "pay_quietly", 5, relayed=True),
}
"""These get the guarantees that are about verdicts and records, and not about sending."""

SETTLING = {
    "key": Write(*SETTLE),
    "script": ScriptStep("settle()", value=5),
    "safe": BySafe(*SETTLE, times=1),
}
"""Each way to send a call whose storage and ether other accounts can disturb."""
