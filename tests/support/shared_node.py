"""One anvil that many tests use in turn, each starting from the same chain and the same files."""

import shutil
import tempfile
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path

import pytest

from tests.support.network import Network, network
from tests.support.proxy import proxied

CHEAT_PREFIXES = ("anvil_", "evm_", "hardhat_", "miner_")
REVERSIBLE_CHEATS = {
    "anvil_dropAllTransactions",
    "anvil_dropTransaction",
    "anvil_getAutomine",
    "anvil_getIntervalMining",
    "anvil_metadata",
    "anvil_mine",
    "anvil_setBalance",
    "anvil_setCode",
    "anvil_setNextBlockBaseFeePerGas",
    "anvil_setNonce",
    "anvil_setStorageAt",
    "evm_increaseTime",
    "evm_mine",
    "evm_revert",
    "evm_setAutomine",
    "evm_setNextBlockTimestamp",
    "evm_snapshot",
    "hardhat_getAutomine",
}
"""After any other cheat, such as a reorg or an impersonation, the next test gets a new anvil."""


class SharedNode:
    """`prepare(net)` runs once. Each test finds the chain as it left it, and a copy of its files.

    The files are those of the network's folder, which holds SHIFTORA_HOME as `home`.
    """

    def __init__(self, prepare=lambda net: None):
        self._prepare, self._running, self._net = prepare, ExitStack(), None

    def close(self):
        self._net = None
        self._running.close()

    @contextmanager
    def network(self, folder):
        if not (self._net and self._restore()):
            self._start()
        shutil.copytree(self._net.folder, folder, dirs_exist_ok=True)
        with proxied(self._net.proxy.upstream) as proxy:
            try:
                yield Network(proxy, folder)
            finally:
                cheats = {method for method in proxy.methods if method.startswith(CHEAT_PREFIXES)}
                if cheats - REVERSIBLE_CHEATS:
                    self.close()

    def _start(self):
        self.close()
        folder = Path(self._running.enter_context(tempfile.TemporaryDirectory()))
        net = self._running.enter_context(network(folder))
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv("SHIFTORA_HOME", str(folder / "home"))
            patch.chdir(folder)
            self._prepare(net)
        self._net, self._snapshot = net, net.rpc("evm_snapshot")
        self._prepared = self._state()

    def _restore(self):
        """Go back to the snapshot, reset what a snapshot leaves out, and say if that worked."""
        rpc = self._net.rpc
        rpc("evm_setAutomine", False)
        rpc("anvil_dropAllTransactions")
        if not rpc("evm_revert", self._snapshot):
            return False
        self._snapshot = rpc("evm_snapshot")  # a revert uses its snapshot up
        rpc("evm_setTime", int(time.time()))
        rpc("anvil_setNextBlockBaseFeePerGas", self._prepared["base fee"])
        rpc("evm_setAutomine", True)
        return self._state() == self._prepared

    def _state(self):
        rpc = self._net.rpc
        return {
            "chain": rpc("eth_chainId"),
            "head": rpc("eth_getBlockByNumber", "latest", False)["hash"],
            "base fee": rpc("eth_getBlockByNumber", "pending", False)["baseFeePerGas"],
            "pool": rpc("txpool_status"),
            "accounts": rpc("eth_accounts"),
        }
