"""A release of numbered steps, the ways to disturb it, and following what it then says."""

import json
import re
import shlex
from functools import cache

from shiftora.builds.compiler import compile_file
from shiftora.evidence.document import checksummed
from tests.support.cli import shiftora
from tests.support.network import OTHER, WALLET, until
from tests.support.programs import ROOT
from tests.support.protocol import Steps, calldata

CONTRACTS = ROOT / "tests/fixtures/stops"


@cache
def code_of(name):
    return compile_file(CONTRACTS / f"{name}.vy").init_code


class Tally:
    """The contract is another account's, so only the release's own steps are audited."""

    def __init__(self, net, steps=3):
        self.net, self.numbers = net, range(1, steps + 1)
        made = net.send(OTHER, data=code_of("Tally"))
        self.address = checksummed(net.rpc("eth_getTransactionReceipt", made)["contractAddress"])
        self.steps = Steps(net)
        for number in self.numbers:
            self.steps.call(self.address, "count(uint256)", number, value=number)

    @property
    def runs(self):
        """How often each step has run."""
        asked = ("0x" + calldata("runs(uint256)", number).hex() for number in self.numbers)
        calls = ({"to": self.address, "data": data} for data in asked)
        return [int(self.net.rpc("eth_call", call, "latest"), 16) for call in calls]

    def disturb(self, mood=0, shut=False):
        return self.net.send(
            OTHER, to=self.address, data=calldata("disturb(uint256,bool)", mood, shut)
        )


def at_broadcast(net, number, before=lambda: None, after=lambda: None):
    """Do something around one of the transactions that are sent from now on, counted from 1."""
    due = len(net.broadcasts) + number

    def send(_, forward):
        if len(net.broadcasts) != due:
            return forward()
        before()
        answer = forward()
        until(lambda: net.rpc("eth_getTransactionReceipt", answer["result"]))
        after()
        return answer

    net.proxy.on("eth_sendRawTransaction", send)


class Fork:
    """A point from which the chain can take another course."""

    def __init__(self, net):
        self.net, self.head, self.snapshot = net, self._head(net), net.rpc("evm_snapshot")

    @staticmethod
    def _head(net):
        return int(net.rpc("eth_blockNumber"), 16)

    def reorg(self, first=lambda: None, keep=None):
        """Replace the blocks since: `first` acts, and then the wallet's transactions come again."""
        net, head = self.net, self._head(self.net)
        blocks = (net.rpc("eth_getBlockByNumber", hex(n + 1), True) for n in range(self.head, head))
        sent = (each for block in blocks for each in block["transactions"])
        own = (each["hash"] for each in sent if each["from"] == WALLET.address.lower())
        signed = [net.rpc("eth_getRawTransactionByHash", hash_) for hash_ in own]
        assert net.rpc("evm_revert", self.snapshot)
        net.mine()
        first()
        for each in signed[:keep]:
            hash_ = net.rpc("eth_sendRawTransaction", each)
            until(lambda hash_=hash_: net.rpc("eth_getTransactionReceipt", hash_))
        net.mine(max(head - self._head(net), 0) + 1)


def as_printed(net, command):
    """Run a command with nothing added but the node and, to deploy, the signer."""
    words = shlex.split(command)[1:]
    signer = net.signer if words[0] == "deploy" else []
    return shiftora(*words, "--rpc", net.proxy.url, *signer, "--json")


def printed_command(run):
    return re.search("`(shiftora preview [^`]+)`", run.err)[1]


def deploy_line(preview):
    """What a preview says to run, with its digest filled in."""
    line = re.search("To deploy it: (.+)", preview.err)[1]
    return line.replace("DIGEST", preview.json["digest"])


def logs_of(net):
    return json.loads(net.manifest.read_text())["releases"]
