"""The manifest: where the contracts stand on one chain."""

from typing import Self

from shiftora.errors import BadInput
from shiftora.evidence.document import Address, Count, Document, Hash, Hex, Part, added_later

_SHARED = ("deployer", "preview_digest")


class Deployed(Part):
    address: Address
    runtime_hash: Hash
    """Of the code at the address, immutables included."""
    block: Count
    transaction_hash: Hash | None = None
    init_code_hash: Hash | None = added_later(None)
    """Of the build's init code. Without it, any packaged build of this runtime code is meant."""
    encoded_arguments: Hex = added_later("0x")
    """What the creation appended to the init code."""
    salt: Hash | None = added_later(None)
    """With one, the standard CREATE2 factory created the contract."""
    build_hash: Hash | None = added_later(None)
    """Of a user's own build, which is kept beside the manifest."""
    deployer: Address | None = added_later(None)
    preview_digest: Hash | None = added_later(None)
    """These two stand here only where the contracts differ in them. See `Manifest.contract`."""


class Manifest(Document):
    """The optional fields are those that a manifest written for another tool's work may lack."""

    KIND = "manifest"
    VERSION = 2

    chain_id: Count
    contracts: dict[str, Deployed]
    deployer: Address | None = None
    """The account that sent the creating transactions, or the Safe that they went through."""
    compiler: str | None = None
    preview_digest: Hash | None = None

    @property
    def version(self) -> int:
        first = {"address", "runtime_hash", "block", "transaction_hash"}
        return 1 if all(set(at.model_dump()) == first for at in self.contracts.values()) else 2

    def contract(self, name: str) -> Deployed:
        """One contract, with the deployer and the preview digest that hold for it."""
        if name not in self.contracts:
            raise BadInput(f"the manifest has no {name} contract")
        own = self.contracts[name]
        return own.model_copy(update={k: getattr(own, k) or getattr(self, k) for k in _SHARED})

    def adding(self, name: str, deployed: Deployed, compiler: str) -> Self:
        """With one more contract. What all the contracts share is stated once, at the top."""
        contracts = {each: self.contract(each) for each in self.contracts} | {name: deployed}
        shared = {
            key: getattr(deployed, key)
            for key in _SHARED
            if len({getattr(at, key) for at in contracts.values()}) == 1
        }
        lifted = dict.fromkeys(shared)
        return type(self)(
            chain_id=self.chain_id,
            contracts={each: at.model_copy(update=lifted) for each, at in contracts.items()},
            compiler=compiler if len(contracts) == 1 or compiler == self.compiler else None,
            **shared,
        )
