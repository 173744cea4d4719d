"""What is known of contracts with no node: the packaged builds, and a manifest if there is one."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from pathlib import Path
from typing import Self

from shiftora.builds.abi import Abi
from shiftora.builds.build import Build
from shiftora.builds.bytecode import blueprint_content
from shiftora.builds.layout import Layout, layout_of
from shiftora.builds.registry import packaged
from shiftora.builds.roles import role_name
from shiftora.evidence.directory import Directory, Model
from shiftora.evidence.facts import KnownContract, Listing, Origin
from shiftora.evidence.labels import Label, joined_labels
from shiftora.evidence.manifest import Manifest
from shiftora.workflows.store import documents
from shiftora.workflows.store.builds import builds_of


@dataclass(frozen=True)
class Contracts:
    manifest: Manifest | None = None
    path: Path | None = None
    """The manifest's file. A user's own builds are kept beside it."""
    builds: Mapping[str, Build] = field(default_factory=dict)
    """By contract: those that are at hand already, and need not be read from beside the file."""
    book: Mapping[str, Label] = field(default_factory=dict)
    """The user's address book, by address."""
    only_confirmed: bool = False
    """Whether to leave out the names in a file that neither the manifest nor the book confirms."""
    origins: dict[str, Origin | None] = field(default_factory=dict, init=False)
    """What a node has said of each address, so that a folder of records asks only once."""
    _by_name: dict[str, KnownContract] = field(default_factory=dict, init=False)

    @classmethod
    def load(cls, path: Path | None) -> Self:
        return cls(documents.load(Manifest, path), path) if path else cls()

    @cached_property
    def names(self) -> dict[str, str]:
        """The manifest's contracts, by address."""
        contracts = self.manifest.contracts if self.manifest else {}
        return {deployed.address: name for name, deployed in contracts.items()}

    @cached_property
    def labels(self) -> dict[str, Label]:
        """For contracts that have no build. What the manifest keeps comes before the book."""
        return joined_labels(self.manifest.labels if self.manifest else {}, self.book)

    @cached_property
    def listing(self) -> Listing | None:
        if self.manifest is None:
            return None
        listed = {address: self.named(name) for address, name in self.names.items()}
        return Listing(self.manifest.chain_id, listed, self.labels, self.manifest.releases)

    def named(self, name: str) -> KnownContract:
        assert self.manifest is not None
        if name not in self._by_name:
            entry, at_hand = self.manifest.contract(name), self.builds.get(name)
            builds = [at_hand] if at_hand else builds_of(self.manifest, name, self.path)
            known = KnownContract(name, entry.address, entry.runtime_hash, builds, entry)
            self._by_name[name] = known
        return self._by_name[name]

    def at(self, address: str, runtime_hash: str | None, name: str) -> KnownContract:
        """A contract as a file describes it, with the builds that it may then be."""
        if listed := self.names.get(address):
            known = self.named(listed)
            return known._replace(runtime_hash=runtime_hash or known.runtime_hash)
        builds = [build for build in packaged() if build.runtime_hash == runtime_hash]
        name = builds[0].name if builds else name
        return KnownContract(name, address, runtime_hash or "unknown", builds, None)

    def build_at(self, address: str) -> Build | None:
        builds = self.named(self.names[address]).builds if address in self.names else ()
        return next(iter(builds), None)

    @property
    def known_builds(self) -> list[Build]:
        return list(filter(None, map(self.build_at, self.names)))

    @cached_property
    def directory(self) -> Directory:
        proxies = self.manifest.implementations if self.manifest else {}
        directory = directory_from(self.names, self.build_at).with_labels(self.labels)
        return replace(directory, implementations=proxies)

    def with_book(self, book: Mapping[str, Label]) -> Self:
        return replace(self, book=book) if book else self


def directory_from(names: Mapping[str, str], build_at: Callable[[str], Build | None]) -> Directory:
    def abi_at(address: str) -> Abi | None:
        return build.interface if (build := build_at(address)) else None

    @cache
    def layout_at(address: str) -> Layout | None:
        return layout_of(build) if (build := build_at(address)) else None

    def role_of(word: str) -> str | None:
        return role_name(word, filter(None, map(build_at, names)))

    @cache
    def models() -> list[Model]:
        return [
            Model(build.name.removesuffix("_blueprint"), init_code, layout_at(address))
            for address in names
            if (build := build_at(address)) and build.form in (None, "blueprint")
            for init_code in [blueprint_content(build.runtime_code) or build.init_code]
        ]

    return Directory(names, abi_at, layout_at=layout_at, role_of=role_of, models=models)
