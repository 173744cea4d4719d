"""The manifest: the contracts that releases have put on one chain."""

from collections.abc import Collection, Mapping
from typing import Self

from shiftora.errors import BadInput
from shiftora.evidence.document import Address, Count, Document, Hash, Hex, Part
from shiftora.evidence.labels import Label
from shiftora.evidence.release_log import ReleaseLog

_SHARED = ("deployer", "preview_digest")


class Deployed(Part):
    address: Address
    runtime_hash: Hash
    """Of the code at the address, immutables included."""
    block: Count
    transaction_hash: Hash | None = None
    init_code_hash: Hash | None = None
    """Of the build's init code. Without it, any packaged build of this runtime code is meant."""
    encoded_arguments: Hex = "0x"
    """What the creation appended to the init code."""
    salt: Hash | None = None
    """With one, the standard CREATE2 factory created the contract."""
    build_hash: Hash | None = None
    """Of a user's own build, which is kept beside the manifest."""
    build: str | None = None
    """The build's name, where the contract has another, as `Pool_2` has."""
    deployer: Address | None = None
    preview_digest: Hash | None = None
    """These two stand here only where the contracts differ in them. See `Manifest.contract`."""


class Manifest(Document):
    """The optional fields are those that a manifest written for another tool's work may lack."""

    KIND = "manifest"

    chain_id: Count
    contracts: dict[str, Deployed]
    deployer: Address | None = None
    """The account that sent the creating transactions, or the Safe that they went through."""
    compiler: str | None = None
    preview_digest: Hash | None = None
    releases: list[ReleaseLog] = []
    labels: dict[Address, Label] = {}
    """What its releases used of an address book, or of a file's names, where no build could say."""
    implementations: dict[Address, list[Address]] = {}
    """For each proxy that its releases used, where its code has been, the latest first."""

    def contract(self, name: str) -> Deployed:
        """One contract, with the deployer and the preview digest that hold for it."""
        if name not in self.contracts:
            raise BadInput(f"the manifest has no {name} contract")
        own = self.contracts[name]
        return own.model_copy(update={k: getattr(own, k) or getattr(self, k) for k in _SHARED})

    def adding(self, new: Mapping[str, Deployed], compilers: Collection[str]) -> Self:
        """With more contracts. What all the contracts share is stated once, at the top."""
        contracts = {name: self.contract(name) for name in self.contracts} | dict(new)
        made_by = {*compilers, *([self.compiler] if self.contracts.keys() - new.keys() else [])}
        shared = {
            key: values.pop()
            for key in _SHARED
            if len(values := {getattr(at, key) for at in contracts.values()}) == 1
        }
        lifted = dict.fromkeys(shared)
        return type(self)(
            chain_id=self.chain_id,
            contracts={each: at.model_copy(update=lifted) for each, at in contracts.items()},
            compiler=made_by.pop() if len(made_by) == 1 else None,
            releases=self.releases,
            labels=self.labels,
            implementations=self.implementations,
            **shared,
        )

    def log_of(self, preview_digest: str) -> ReleaseLog | None:
        return next((log for log in self.releases if log.preview_digest == preview_digest), None)
