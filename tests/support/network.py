"""An anvil behind a proxy, a funded wallet, and the command line pointed at them."""

import json
import subprocess
import sys
import time
from contextlib import contextmanager

from eth_account import Account
from eth_utils import keccak

from shiftora.evidence.document import digest_of
from shiftora.games.game import Action
from shiftora.games.registry import current_game
from shiftora.rpc.keystore import Keystore
from tests.support.anvil import anvil
from tests.support.cli import shiftora
from tests.support.proxy import proxied, result

PUZZLE = "408079300050062109296031000070000040300050071001723800500087600000006008009015400"
SOLUTION = "418579326753462189296831754675198243382654971941723865534987612127346598869215437"
PASSWORD = "correct horse"
WALLET = Account.from_key(b"\x51" * 32)
OTHER = Account.from_key(b"\x52" * 32)
GWEI = 10**9


class Network:
    chain_id = 31337

    def __init__(self, proxy, folder):
        self.proxy, self.folder = proxy, folder
        self.manifest = folder / "manifest.json"
        self.puzzle = folder / "puzzle.txt"
        self.puzzle.write_text(PUZZLE)
        (folder / "password").write_text(PASSWORD + "\n")
        self.signer = self.signer_for(WALLET)
        # It stands in for a public node, for which no development account signs.
        proxy.on("web3_clientVersion", lambda *_: result("Geth/v1.16.0"))

    def signer_for(self, account):
        path = self.folder / f"{account.address}.keystore"
        path.write_text(json.dumps(Account.encrypt(account.key, PASSWORD, "pbkdf2", iterations=2)))
        assert Keystore(path).address == account.address
        return ["--keystore", path, "--password-file", self.folder / "password"]

    def rpc(self, method, *params):
        """Ask the node itself, past the proxy."""
        request = {"jsonrpc": "2.0", "id": 1, "method": method, "params": list(params)}
        answer = self.proxy.ask_node(request)
        assert "error" not in answer, answer
        return answer["result"]

    def nonce(self, account=WALLET):
        return int(self.rpc("eth_getTransactionCount", account.address, "pending"), 16)

    def mine(self, blocks=1):
        self.rpc("anvil_mine", hex(blocks))

    def is_mining(self):
        return self.rpc("anvil_getAutomine")

    def stop_mining(self):
        self.rpc("evm_setAutomine", False)

    def resume_mining(self):
        self.mine()
        self.rpc("evm_setAutomine", True)

    def set_code(self, address, code):
        self.rpc("anvil_setCode", address, code)

    def fund(self, address, wei):
        self.rpc("anvil_setBalance", address, hex(wei))

    def address(self, game):
        return self.at(current_game(game).contract)

    def at(self, name):
        return json.loads(self.manifest.read_text())["contracts"][name]["address"]

    def read(self, name, view):
        """A number that one of the manifest's contracts holds."""
        call = {"to": self.at(name), "data": "0x" + keccak(text=f"{view}()")[:4].hex()}
        return int(self.rpc("eth_call", call, "latest"), 16)

    def send(self, account=WALLET, **fields):
        """Send as another client would. While the node mines, return once it is mined."""
        price = (
            {}
            if "gasPrice" in fields
            else {"maxFeePerGas": 50 * GWEI, "maxPriorityFeePerGas": 5 * GWEI}
        )
        transaction = {"chainId": self.chain_id, "nonce": self.nonce(account), "gas": 900_000}
        signed = account.sign_transaction(transaction | price | fields).raw_transaction
        hash_ = self.rpc("eth_sendRawTransaction", "0x" + signed.hex())
        if self.is_mining():
            until(lambda: self.rpc("eth_getTransactionReceipt", hash_))
        return hash_

    def call(self, game, function, *args, account=WALLET, **fields):
        data = current_game(game).calldata(Action(function, args))
        return self.send(account, to=self.address(game), data=data, **fields)

    def arguments(self, *args):
        takes_one = args[0] not in ("audit", "export", "speed-up", "cancel")
        deployment = ["--deployment", self.manifest] if self.manifest.exists() and takes_one else []
        return [*args, "--rpc", self.proxy.url, *deployment]

    def run(self, *args, **options):
        return shiftora(*self.arguments(*args), "--json", **options)

    def write(self, *args):
        return self.run(*args, *self.signer, "--yes")

    def spawn(self, *args):
        """A write in a process of its own."""
        arguments = map(str, self.arguments(*args, *self.signer, "--json"))
        command = [sys.executable, "-m", "shiftora", *arguments]
        return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)

    def review(self, *args, name="review.json"):
        run = self.run(*args, "--sender", WALLET.address, "--out", self.folder / name)
        assert run.status == 0, run.err
        return self.folder / name

    def preview(self):
        """The arguments of the `deploy` command for a new preview."""
        path = self.folder / "preview.json"
        run = self.run("preview", "--sender", WALLET.address, "--out", path)
        assert run.status == 0, run.err
        return ["deploy", path, "--authorize", run.json["digest"], "--out", self.manifest]

    def deploy(self):
        run = self.run(*self.preview(), *self.signer)
        assert run.status == 0, run.err
        self.proxy.round_trips, self.proxy.requests = 0, []

    @property
    def broadcasts(self):
        return [params[0] for params in self.proxy.params("eth_sendRawTransaction")]


@contextmanager
def network(folder, *flags):
    """A new anvil. A test that needs no flags is quicker with the `bare` or `net` fixture."""
    with anvil(*flags) as url, proxied(url) as proxy:
        net = Network(proxy, folder)
        for account in (WALLET, OTHER):
            net.rpc("anvil_setBalance", account.address, hex(10**20))
        yield net


def until(condition):
    deadline = time.monotonic() + 60
    while not (value := condition()):
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.01)
    return value


def resealed(fields):
    """A document with its digests made right again, as a forger would leave it."""
    inner = {k: resealed(v) for k, v in fields.items() if isinstance(v, dict) and "digest" in v}
    return fields | inner | {"digest": digest_of(fields | inner)}


def edit(path, **changes):
    fields = json.loads(path.read_text()) | changes
    path.write_text(json.dumps(resealed(fields) if "digest" in fields else fields))
