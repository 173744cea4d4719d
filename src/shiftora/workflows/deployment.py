"""A deployment: a node and a manifest."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from shiftora.evidence.manifest import Manifest
from shiftora.rpc import snapshot
from shiftora.rpc.node import Node
from shiftora.workflows.store.contracts import Contracts


@dataclass(frozen=True)
class Deployment:
    node: Node
    manifest: Manifest
    path: Path | None = None
    """The manifest's file. A user's own builds are kept beside it."""

    @cached_property
    def contracts(self) -> Contracts:
        return Contracts(self.manifest, self.path)

    def pin(self, not_before: int = 0) -> int:
        """The block for a set of reads: the head, once the node has got as far as `not_before`."""
        return snapshot.pin(self.node, self.manifest.chain_id, not_before)
