"""The example protocol's release as a list of steps, so that a test needs no script to make it."""

import json
import shutil
from functools import cache

from eth_abi import encode
from eth_utils import keccak, to_checksum_address

from shiftora.builds.compiler import compile_file
from shiftora.evidence.creation import FACTORY, create2_address, created_address
from tests.support.cli import shiftora
from tests.support.deploying import Previewed
from tests.support.network import WALLET
from tests.support.programs import ROOT

EXAMPLE = ROOT / "docs/example-release"
NEW_OWNER = to_checksum_address("0x5afe" + "00" * 16 + "5afe")


@cache
def init_code(name):
    return compile_file(EXAMPLE / f"contracts/{name}.vy").init_code


def calldata(signature, *args):
    types = signature.partition("(")[2].removesuffix(")")
    return keccak(text=signature)[:4] + encode(types.split(",") if types else [], args)


def returning(code):
    """Init code that only returns `code`, as Vyper's for a blueprint does."""
    return b"\x61" + len(code).to_bytes(2) + bytes.fromhex("3d81600a3d39f3") + code


class Steps:
    """Collects steps as a script would send them. With `salted`, it deploys through the factory."""

    def __init__(self, net, sender=WALLET.address, salted=False):
        self.net, self.sender, self.salted, self.list = net, sender, salted, []
        self._nonce = int(net.rpc("eth_getTransactionCount", sender, "latest"), 16)

    def create(self, code):
        if self.salted:
            self.send(FACTORY, bytes(32) + code)
            return create2_address(bytes(32), code)
        self.send(None, code)
        return created_address(self.sender, self._nonce + len(self.list) - 1)

    def deploy(self, name, types=(), args=()):
        return self.create(init_code(name) + encode(types, args))

    def call(self, to, signature, *args, value=0):
        self.send(to, calldata(signature, *args), value)

    def send(self, to, data=b"", value=0):
        step = {"from": self.sender, "data": "0x" + data.hex(), "value": hex(value)}
        self.list.append(step | ({"to": to} if to else {}))

    def whole_protocol(self, owner=NEW_OWNER):
        shutil.copytree(EXAMPLE / "contracts", self.net.folder / "contracts", dirs_exist_ok=True)
        types = ["string", "string", "address", "uint256"]
        token = self.deploy("Token", types, ["Example", "EXM", self.sender, 10**6])
        vault = self.deploy("Vault", ["address"] * 2, [token, self.sender])
        blueprint = self.create(returning(bytes.fromhex("fe7100") + init_code("Pool")))
        factory = self.deploy("PoolFactory", ["address"], [blueprint])
        for fee in (5, 30):
            self.call(factory, "create_pool(address,uint256)", token, fee)
        self.call(vault, "set_cap(uint256)", 500)
        self.call(token, "approve(address,uint256)", vault, 100)
        self.call(vault, "deposit(uint256)", 100)
        self.call(vault, "transfer_ownership(address)", owner)
        return self

    def flags(self):
        path = self.net.folder / "steps.json"
        path.write_text(json.dumps({"transactions": self.list, "signing_hashes": []}))
        return "--transactions", path

    def previewed(self, *flags, name="preview.json"):
        return Previewed(self.net, *self.flags(), *flags, sender=self.sender, name=name)

    def shown(self, *flags):
        """The run of `preview`, as text."""
        return shiftora(*self.net.arguments("preview", *self.flags(), *flags))
