"""The checks on a contract: `code`, `origin` and `deployment`."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from shiftora.builds.build import Build
from shiftora.builds.registry import packaged
from shiftora.errors import Refused
from shiftora.evidence.checks import PASSED, Check, Checks, failed, gravest, not_checked
from shiftora.evidence.manifest import Deployed, Manifest
from shiftora.evidence.review import Claim, Prediction, Simulation
from shiftora.games.registry import game_by_hash
from shiftora.rpc import calls
from shiftora.rpc.node import Node
from shiftora.workflows.deploy.kept import builds_of
from shiftora.workflows.deployment import Deployment, require_code
from shiftora.workflows.verify.origin import Created, find_creation, origin_of
from shiftora.workflows.verify.writes import Games

_OTHER_CODE = not_checked("the code is not the build's")


class Subject(NamedTuple):
    """What a document says stands at an address."""

    name: str
    address: str
    runtime_hash: str
    builds: list[Build]
    """Those that it may be; none if this Shiftora does not know it."""
    entry: Deployed | None


@dataclass(frozen=True)
class Contracts:
    """What is known of contracts: the packaged builds, and a manifest if the user named one."""

    manifest: Manifest | None = None
    path: Path | None = None
    """The manifest's file. A user's own builds are kept beside it."""
    _subjects: dict[str, Subject] = field(default_factory=dict, init=False)
    _creations: dict[str, Created | None] = field(default_factory=dict, init=False)

    def on(self, node: Node) -> Deployment | None:
        return Deployment(node, self.manifest, self.path) if self.manifest else None

    @property
    def names(self) -> dict[str, str]:
        """The manifest's contracts, by address in lower case."""
        contracts = self.manifest.contracts if self.manifest else {}
        return {at.address.lower(): name for name, at in contracts.items()}

    @property
    def games(self) -> Games:
        named = map(self.named, self.names.values())
        packaged_ = (each for each in named if each.builds and each.builds[0].number)
        found = ((each.address.lower(), game_by_hash(each.runtime_hash)) for each in packaged_)
        return {address: game for address, game in found if game}

    def named(self, name: str) -> Subject:
        assert self.manifest is not None
        if name not in self._subjects:
            entry, builds = self.manifest.contract(name), builds_of(self.manifest, name, self.path)
            self._subjects[name] = Subject(name, entry.address, entry.runtime_hash, builds, entry)
        return self._subjects[name]

    def at(self, address: str, runtime_hash: str, name: str) -> Subject:
        """A packaged build: a game's rules hold for none that is kept beside a manifest."""
        builds, listed = _packaged(runtime_hash), self.names.get(address.lower())
        entry = self.named(listed).entry if listed else None
        return Subject(builds[0].name if builds else name, address, runtime_hash, builds, entry)

    def of(self, claim: Claim) -> Subject:
        if isinstance(claim, Prediction):
            return self.at(claim.contract, claim.runtime_hash, claim.game)
        if listed := self.names.get(claim.contract.lower()):
            return self.named(listed)._replace(runtime_hash=claim.runtime_hash)
        return self.at(claim.contract, claim.runtime_hash, claim.name)

    def creation(self, node: Node, subject: Subject, head: int) -> Created | None:
        """Looked up once for a whole folder."""
        if subject.address not in self._creations:
            found = find_creation(node, subject.address, head, subject.entry)
            self._creations[subject.address] = found
        return self._creations[subject.address]

    def check(self, node: Node, subject: Subject, head: int) -> Checks:
        """`code` and `origin`."""
        name, address, runtime_hash, builds, entry = subject
        code = node.ask(calls.code(address, head))
        try:
            require_code(name, runtime_hash, address, code)
        except Refused as refusal:
            return {"code": failed(refusal), "origin": _OTHER_CODE}
        if not builds:
            return dict.fromkeys(("code", "origin"), not_checked(unknown(name, runtime_hash)))
        if not builds[0].is_running(code):
            other = failed(f"the code at {address} is not the build of {name}")
            return {"code": other, "origin": _OTHER_CODE}
        created = self.creation(node, subject, head)
        origins = [origin_of(created, build, address, entry) for build in builds]
        return {"code": PASSED, "origin": PASSED if PASSED in origins else origins[0]}

    def lists(self, claim: Claim) -> Check:
        """`deployment`."""
        assert self.manifest is not None
        if claim.chain_id != self.manifest.chain_id:
            return failed(
                f"wrong chain: the write is for chain {claim.chain_id}, and the manifest for "
                f"chain {self.manifest.chain_id}"
            )
        name = self.names.get(claim.contract.lower())
        if name is None:
            return failed(f"wrong contract: {claim.contract} is not in the manifest")
        if self.manifest.contract(name).runtime_hash != claim.runtime_hash:
            return failed(f"wrong contract: the manifest has other code at {claim.contract}")
        return self._declares(name, claim) if isinstance(claim, Simulation) else PASSED

    def _declares(self, name: str, simulation: Simulation) -> Check:
        """The stored ABI decides what a reader sees, so it has to be the builds' own."""
        if simulation.name != name:
            return failed(f"the manifest calls {simulation.contract} {name}, not {simulation.name}")
        subjects = [self.named(each) for each in self.names.values()]
        own = self.named(name)
        checks = [_declared(simulation.abi[0], [own])]
        return gravest(checks + [_declared(event, subjects) for event in simulation.abi[1:]])


def _declared(entry: dict[str, object], subjects: list[Subject]) -> Check:
    if any(entry in build.abi for subject in subjects for build in subject.builds):
        return PASSED
    if lacking := next((subject for subject in subjects if not subject.builds), None):
        return not_checked(unknown(lacking.name, lacking.runtime_hash))
    return failed(f'the stored "abi" of {entry.get("name")} is not that of the build')


def unknown(name: str, runtime_hash: str) -> str:
    return (
        f"the build of {name} is unknown (code hash {runtime_hash}); a later Shiftora may have "
        "it, and a build of your own is found beside the manifest that --deployment names"
    )


def _packaged(runtime_hash: str) -> list[Build]:
    return [build for build in packaged() if build.runtime_hash == runtime_hash]
