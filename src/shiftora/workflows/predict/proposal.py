"""A proposal: a plan that is put up for approval, with the builds that name its contracts."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, Self

from shiftora.builds.build import Build
from shiftora.errors import Refused
from shiftora.evidence.directory import Directory
from shiftora.evidence.judge.names import used_labels
from shiftora.evidence.labels import Label, joined_labels, name_clash
from shiftora.evidence.manifest import Deployed, Manifest
from shiftora.evidence.plan import Plan
from shiftora.evidence.proxies import implementations_in
from shiftora.evidence.summary import summary_json
from shiftora.rpc.signers import Unsigned
from shiftora.workflows.predict.recipe import Recipe
from shiftora.workflows.predict.views import View, views_of
from shiftora.workflows.rulebook import directory_of
from shiftora.workflows.store.contracts import Contracts

_NOT_KNOWN_YET = "0x" + "00" * 32


class Stale(Refused):
    """A plan no longer holds, and has to be made again. The message ends by saying so."""


@dataclass(frozen=True)
class Proposal:
    plan: Plan
    digest: str
    """What approves it: its file's, in whichever version that was written."""
    contracts: Contracts
    """A review's manifest; or a release's, as it will be afterwards."""
    recipes: Mapping[str, Recipe] = field(default_factory=dict)
    """For each contract of a release whose build is known."""
    source: Path | None = None

    @classmethod
    def of_release(
        cls,
        plan: Plan,
        digest: str,
        recipes: Mapping[str, Recipe],
        existing_builds: Mapping[str, Build],
        source: Path | None = None,
    ) -> Self:
        new = {
            name: Deployed(
                **dict(creation.model_dump(include=set(Deployed.model_fields)))
                | {"runtime_hash": creation.runtime_hash or _NOT_KNOWN_YET},
                block=0,
                preview_digest=digest,
            )
            for name, creation in plan.contracts.items()
        }
        manifest = Manifest(chain_id=plan.chain_id, contracts=plan.existing | new)
        builds = {**existing_builds, **{name: each.build for name, each in recipes.items()}}
        proxies = implementations_in(plan.steps)
        labels = _labels_to_keep(plan, Contracts(manifest, None, builds), proxies)
        manifest = manifest.model_copy(update={"labels": labels, "implementations": proxies})
        return cls(plan, digest, Contracts(manifest, None, builds), recipes, source)

    @property
    def again(self) -> str:
        return f"make a new {self.plan.kind}"

    def stale(self, why: str) -> Stale:
        return Stale(f"{why}; {self.again}")

    @cached_property
    def directory(self) -> Directory:
        return directory_of(self.plan, self.contracts)

    @property
    def summary(self) -> dict[str, Any]:
        """`storage` and `balances`. No file holds them, as their names come from the builds."""
        return summary_json(self.plan.effects, self.directory)

    @cached_property
    def views(self) -> list[View]:
        """Of the contracts that a release's steps call, create, or make log."""
        touched = {address for step in self.plan.steps for address in step.addresses}
        known = self.contracts.names if self.plan.changes is not None else ()
        return views_of(self.contracts.directory, [at for at in known if at in touched])

    def builds_of(self, indexes: Sequence[int] | None = None) -> list[Build]:
        """Of the contracts that these steps create, or of all."""
        creations = self.plan.contracts
        return list(
            dict.fromkeys(
                recipe.build
                for name, recipe in self.recipes.items()
                if indexes is None or creations[name].step in indexes
            )
        )

    def part(self, indexes: Sequence[int]) -> Plan:
        if self.plan.kind != "preview":
            return self.plan.part(indexes, None)
        part = self.plan.part(indexes, self.digest)
        return part.model_copy(update={"labels": used_labels(part)})

    def taught(self, manifest: Manifest) -> Manifest:
        """With what the release knows of others' contracts, so that later commands know it too."""
        own = self.contracts.manifest or manifest
        proxies = manifest.implementations | {
            proxy: list(dict.fromkeys([*latest, *manifest.implementations.get(proxy, ())]))
            for proxy, latest in own.implementations.items()
        }
        labels = joined_labels(manifest.labels, own.labels)
        return manifest.model_copy(update={"labels": labels, "implementations": proxies})

    def nonce_of(self, index: int) -> int:
        assert self.plan.nonce is not None
        return self.plan.nonce + index

    def transaction(self, index: int, nonce: int | None = None) -> Unsigned:
        plan, planned = self.plan, self.plan.steps[index]
        assert plan.fee_cap is not None
        nonce = self.nonce_of(index) if nonce is None else nonce
        return Unsigned(plan.chain_id, nonce, planned.step, planned.gas_limit or 0, plan.fee_cap)

    def transactions(self, first_nonce: int | None = None) -> list[Unsigned]:
        """With a salt, they may start at another nonce than the previewed one."""
        moved = first_nonce if self.plan.salt else None
        indexes = range(len(self.plan.steps))
        return [self.transaction(n, None if moved is None else moved + n) for n in indexes]

    def label(self, index: int) -> str:
        """What messages call a step."""
        planned = self.plan.steps[index]
        created = f" ({self.directory.title(planned)})" if planned.is_creation else ""
        return f"step {index + 1}{created}"


def _labels_to_keep(
    plan: Plan, contracts: Contracts, proxies: Mapping[str, Sequence[str]]
) -> dict[str, Label]:
    """What a preview says of code that has no build. Approving the preview approves these."""
    kept = {}
    for address, label in plan.labels.items():
        places = [address, *proxies.get(address, ())]
        listed = [contracts.named(contracts.names[at]) for at in places if at in contracts.names]
        built = [it for it in listed if it.builds or (it.entry and it.entry.build_hash)]
        declared = [entry for it in built for build in it.builds[:1] for entry in build.abi]
        abi = [entry for entry in label.abi if entry not in declared and len(built) < len(places)]
        if label.from_book and not name_clash(
            str(label.name), address, contracts.names, plan.sender
        ):
            kept[address] = label.model_copy(update={"abi": abi})
        elif abi:
            kept[address] = Label(abi=abi)
    return kept
