"""A development node with the games on it: in this process, or on loopback for other programs."""

import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from shiftora.devnode.accounts import DEVELOPMENT_ACCOUNTS, FUNDS
from shiftora.devnode.embedded.rpc import EmbeddedChain
from shiftora.errors import Refused
from shiftora.files import write_atomically
from shiftora.rpc.node import Call, Node
from shiftora.rpc.signers import Signer
from shiftora.workflows.connect import anvil_manifest_file, is_development, port_file
from shiftora.workflows.deployment import Deployment
from shiftora.workflows.predict.named import preview_packaged
from shiftora.workflows.send.release import deploy
from shiftora.workflows.send.runner import Runner
from shiftora.workflows.store import documents


def in_process(chain: EmbeddedChain) -> Node:
    return Node(chain.handle, "the embedded chain")


def ephemeral() -> Node:
    """A new chain with nothing on it but the development accounts."""
    return in_process(EmbeddedChain())


def deployed(chain: EmbeddedChain) -> Deployment:
    deployment = _deploy_games(in_process(chain))
    chain.deployment = deployment.manifest.as_json()
    return deployment


@contextmanager
def serving(port: int) -> Iterator[tuple[int, Deployment]]:
    """Serve the embedded chain with the games, where other commands will find it."""
    from shiftora.jsonrpc.server import listen  # a rehearsal need not import a server

    chain = EmbeddedChain()
    deployment = deployed(chain)
    with listen(chain.handle, port) as bound, _announced(bound):
        yield bound, deployment


@contextmanager
def serving_anvil(
    port: int, flags: Sequence[str]
) -> Iterator[tuple[int, Deployment, Callable[[], None]]]:
    """As `serving`, on the user's anvil. Also yields a check that raises once anvil has stopped."""
    from shiftora.devnode.anvil_chain import running

    with running(port, flags) as (bound, anvil):
        node = Node.at(f"http://127.0.0.1:{bound}")
        file = anvil_manifest_file(node)
        if not (file and is_development(node)):
            raise Refused("this anvil is too old, or its chain id is neither 31337 nor 1337")
        for account in DEVELOPMENT_ACCOUNTS:  # --mnemonic and --accounts can leave them empty
            if node.ask(Call("eth_getBalance", (account.address, "latest"), str)) == "0x0":
                node.ask(Call("anvil_setBalance", (account.address, hex(FUNDS)), str))
        manifest = _deploy_games(_mining_at_once(node)).manifest
        documents.save(manifest, file)
        try:
            with _announced(bound):
                yield bound, Deployment(node, manifest), anvil.require_running
        finally:
            file.unlink(missing_ok=True)


def _deploy_games(node: Node) -> Deployment:
    """From the first development account, as any deployment is made."""
    signer = Signer(DEVELOPMENT_ACCOUNTS[0].key)
    release = preview_packaged(node, signer.address)
    with tempfile.TemporaryDirectory() as scratch:
        runner = Runner(node, signer, home=Path(scratch))
        manifest = deploy(runner, release, Path(scratch, "manifest.json"))
    return Deployment(node, manifest)


def _mining_at_once(anvil: Node) -> Node:
    """Under --no-mining or --block-time, a deployment would wait for a block."""

    def send_and_mine(request: Any) -> Any:
        answer = anvil.transport(request)
        if isinstance(request, dict) and request["method"] == "eth_sendRawTransaction":
            anvil.ask(Call("evm_mine", (), str))
        return answer

    automatic = anvil.ask(Call("anvil_getAutomine", (), bool))
    return anvil if automatic else replace(anvil, transport=send_and_mine)


@contextmanager
def _announced(port: int) -> Iterator[None]:
    write_atomically(port_file(), f"{port}\n")
    try:
        yield
    finally:
        with suppress(OSError):
            if port_file().read_text() == f"{port}\n":  # a later chain may have taken over
                port_file().unlink()
