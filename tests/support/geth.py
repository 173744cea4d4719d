"""A throwaway `geth --dev` on loopback that runs Amsterdam, built with Go on first use."""

import json
import os
import re
import shutil
import subprocess
from contextlib import closing, contextmanager

from filelock import FileLock

from shiftora.evidence.creation import FACTORY
from tests.support.network import GWEI, OTHER, WALLET, Network, until
from tests.support.programs import TOOLS, unavailable
from tests.support.proxy import proxied, result

VERSION = "1.17.10"
APIS = ("eth", "net", "web3", "txpool", "miner", "dev")
"""The last three are for the tests. Like most public nodes, it has no `debug` methods."""

FAUCET = "0x71562b71999873DB5b286dF957af199Ec94617F7"
"""The account that `--dev` unlocks."""
BLOCK_GAS = 60_000_000


def _installed():
    folder = TOOLS / f"geth-{VERSION}"
    TOOLS.mkdir(exist_ok=True)
    with FileLock(f"{folder}.lock"):
        if not (folder / "geth").exists():
            if not shutil.which("go"):
                unavailable("geth is built with Go, which is not installed")
            module = f"github.com/ethereum/go-ethereum/cmd/geth@v{VERSION}"
            # Without cgo it needs no C compiler, and without debug symbols it links sooner.
            build = subprocess.run(
                ["go", "install", "-ldflags=-s -w", module],
                env=os.environ | {"GOBIN": str(folder), "CGO_ENABLED": "0"},
                capture_output=True,
                text=True,
            )
            if build.returncode:
                unavailable(f"Go could not install geth {VERSION}: {build.stderr[-300:].strip()}")
    return folder / "geth"


class Geth:
    """The process. It keeps its chain, 1337, under `folder`, and so can start again on it.

    It mines every `period` seconds, or at once when that is 0.
    """

    def __init__(self, folder, period=0, apis=APIS):
        self.folder, self.period, self.apis = folder, period, apis
        self._process = None

    def start(self, *flags):
        """Returns its URL."""
        self.stop()
        if not self.folder.exists():
            self._create_chain()
        command = [_installed(), "--dev", "--dev.period", str(self.period), "--datadir", "data"]
        command += ["--nodiscover", "--maxpeers", "0", "--ipcdisable", "--cache", "32"]
        command += ["--miner.gaslimit", str(BLOCK_GAS)]
        command += ["--http", "--http.addr", "127.0.0.1", "--http.port", "0"]
        command += ["--http.api", ",".join(self.apis), *flags]
        log = self.folder / "log"
        with log.open("w") as output:  # geth would also read its flags from GETH_* variables
            self._process = subprocess.Popen(
                command, cwd=self.folder, env={"HOME": "."}, stdout=output, stderr=output
            )

        def address():
            assert self._process.poll() is None, f"geth stopped:\n{log.read_text()[-2000:]}"
            # It serves before it has started. Stopped in between, it loses its newest blocks.
            started = r"HTTP server started +endpoint=(\S+) .*Started log indexer"
            return re.search(started, log.read_text(), re.DOTALL)

        return f"http://{until(address)[1]}"

    def _create_chain(self):
        """The chain that `--dev` would make by itself has only a part of Amsterdam."""

        def geth(*args):
            place = {"cwd": self.folder, "env": {"HOME": "."}}
            return subprocess.run([_installed(), *args], **place, capture_output=True, check=True)

        self.folder.mkdir()
        genesis = json.loads(geth("--dev", "dumpgenesis").stdout) | {"gasLimit": hex(BLOCK_GAS)}
        genesis["config"] |= {"amsterdamTime": 0, "bogotaTime": None}
        genesis["alloc"][FAUCET] = {"balance": hex(10**30)}
        (self.folder / "genesis.json").write_text(json.dumps(genesis))
        geth("--datadir", "data", "--cache", "32", "init", "genesis.json")

    def stop(self):
        """It saves its chain as it stops."""
        if self._process:
            self._process.terminate()
            self._process.wait(60)

    def close(self):
        if self._process:
            self._process.kill()
            self._process.wait()


class GethNetwork(Network):
    """A `Network` on geth, which has no cheat codes."""

    chain_id = 1337

    def __init__(self, geth, proxy, folder):
        super().__init__(proxy, folder)
        proxy.heal()  # it can give its own name
        self.geth, self._mining = geth, True

    def restart(self, *flags):
        self.proxy.upstream = self.geth.start(*flags)

    def head(self):
        return int(self.rpc("eth_blockNumber"), 16)

    def fund(self, address, wei):
        """From geth's own unlocked account."""
        (faucet,) = self.rpc("eth_accounts")
        self.rpc("eth_sendTransaction", {"from": faucet, "to": address, "value": hex(wei)})
        self._wait_for_the_pool()

    def mine(self, blocks=1):
        """Mining at once, geth makes a block for each withdrawal that it is given."""
        goal = self.head() + blocks
        withdrawal = {"index": "0x0", "validatorIndex": "0x0", "address": FACTORY, "amount": "0x0"}
        while (head := self.head()) < goal:
            self.rpc("dev_addWithdrawal", withdrawal)
            until(lambda: self.head() > head)

    def is_mining(self):
        return self._mining

    def stop_mining(self, *flags):
        """The pool still takes transactions, but the miner wants a tip that none of them offers.

        Only its flags can part the two minimums. Blocks go on, empty: when geth mines at once, as
        fast as it can make them.
        """
        self.restart("--miner.gasprice", str(1000 * GWEI), "--gpo.maxprice", str(GWEI), *flags)
        self._mining = False

    def resume_mining(self):
        self.rpc("miner_setGasPrice", "0x1")
        self._mining = True
        self._wait_for_the_pool()

    def set_code(self, address, code):
        """Only the proxy can."""

        def other_code(params, forward):
            return result(code) if params[0].lower() == address.lower() else forward()

        self.proxy.on("eth_getCode", other_code)

    def _wait_for_the_pool(self):
        until(lambda: self.rpc("txpool_status") == {"pending": "0x0", "queued": "0x0"})


@contextmanager
def geth_network(folder, period=0, apis=APIS):
    """A geth on the chain that `folder` holds, or on a new one with funded wallets."""
    is_new = not (folder / "geth").exists()
    with closing(Geth(folder / "geth", period, apis)) as geth, proxied(geth.start()) as proxy:
        net = GethNetwork(geth, proxy, folder)
        for account in (WALLET, OTHER) if is_new else ():
            net.fund(account.address, 10**20)
        yield net
