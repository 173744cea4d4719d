"""The embedded chain as a node: in this process, or on loopback for other programs."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from shiftora.devnode.accounts import DEVELOPMENT_ACCOUNTS
from shiftora.devnode.embedded.http import listen
from shiftora.devnode.embedded.rpc import EmbeddedChain
from shiftora.files import write_atomically
from shiftora.rpc.node import Node
from shiftora.rpc.signers import Signer
from shiftora.workflows.connect import port_file
from shiftora.workflows.deploy.deploy import deploy
from shiftora.workflows.deploy.preview import preview
from shiftora.workflows.deployment import Deployment
from shiftora.workflows.write.sender import Sender


def in_process(chain: EmbeddedChain) -> Node:
    return Node(chain.handle, "the embedded chain")


def ephemeral() -> Node:
    """A new chain with nothing on it but the development accounts."""
    return in_process(EmbeddedChain())


def deployed(chain: EmbeddedChain) -> Deployment:
    """Deploy both contracts from the first development account, as any deployment is made."""
    node, signer = in_process(chain), Signer(DEVELOPMENT_ACCOUNTS[0].key)
    planned = preview(node, signer.address)
    with tempfile.TemporaryDirectory() as scratch:
        sender = Sender(node, signer, home=Path(scratch))
        manifest = deploy(sender, planned, planned.digest, Path(scratch, "manifest.json"))
    chain.deployment = manifest.as_json()
    return Deployment(node, manifest)


@contextmanager
def serving(port: int) -> Iterator[tuple[int, Deployment]]:
    """Serve a chain with both contracts, where other commands will find it."""
    chain = EmbeddedChain()
    deployment = deployed(chain)
    with listen(chain, port) as bound:
        write_atomically(port_file(), f"{bound}\n")
        try:
            yield bound, deployment
        finally:
            with suppress(OSError):
                if port_file().read_text() == f"{bound}\n":  # a later chain may have taken over
                    port_file().unlink()
