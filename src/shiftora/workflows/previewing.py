"""Every form of `preview`: choosing the node and the sender, predicting, and saving the result."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any, NamedTuple

from shiftora.errors import BadInput, Refused
from shiftora.evidence.document import hash_of, kind_of
from shiftora.evidence.labels import joined_labels
from shiftora.evidence.plan import Plan
from shiftora.rpc import calls
from shiftora.rpc import snapshot as snapshots
from shiftora.rpc.flight import Wait
from shiftora.rpc.node import Node
from shiftora.workflows.check.release.files import ReleaseFiles
from shiftora.workflows.check.release.finality import until_final
from shiftora.workflows.check.release.rest import Rest
from shiftora.workflows.connect import find_node, is_development, local_node
from shiftora.workflows.predict import preflight
from shiftora.workflows.predict.listed import steps_from_file
from shiftora.workflows.predict.named import preview_named, recipes_for
from shiftora.workflows.predict.naming import abis_of_deployed
from shiftora.workflows.predict.opening import open_file
from shiftora.workflows.predict.prediction import Choices
from shiftora.workflows.predict.proposal import Proposal
from shiftora.workflows.predict.recheck import require_same_release
from shiftora.workflows.predict.recipe import Recipe
from shiftora.workflows.predict.recording import Recording
from shiftora.workflows.predict.release import predict_release
from shiftora.workflows.predict.script import steps_from_script
from shiftora.workflows.store import documents
from shiftora.workflows.store.builds import builds_beside, keep_build
from shiftora.workflows.store.contracts import Contracts
from shiftora.workflows.store.records import default_preview
from shiftora.workflows.wallets import parse_address


class SavedPreview(NamedTuple):
    release: Proposal
    path: Path
    host: str
    new_cautions: Sequence[str] = ()
    """About today's run of a script that was held to an earlier preview."""


@dataclass(frozen=True)
class PreviewJob:
    rpc: str | None
    sender: str | None
    manifest: Path | None
    """What the release adds to."""
    out: Path | None
    choices: Choices
    against: Path | None = None
    """A preview that the steps have to give again. Nothing is then written."""

    def of_contracts(
        self, contracts: Sequence[str], arguments: Mapping[str, Sequence[Any]], salt: str | None
    ) -> SavedPreview:
        recipes = recipes_for(contracts, arguments, salt, self.choices.warn, self.choices.artifacts)
        node = self._node()
        choices = replace(self._choices(), contracts=self._added_to(node, recipes))
        return self._saved(preview_named(node, self._sender(node), recipes, choices), node)

    def of_script(
        self, command: str, timeout: float, passed_on: Collection[str] = ()
    ) -> SavedPreview:
        node = self._node()
        sender = self._sender(node)
        return self._of_steps(
            node, sender, lambda: steps_from_script(node, sender, command, timeout, passed_on)
        )

    def of_file(self, path: Path) -> SavedPreview:
        if kind_of(documents.read_fields(path)) == "preview":
            return self._of_the_rest(open_file(path, "preview"))
        listed, node = steps_from_file(path), self._node()
        if listed.sender and self.sender not in (None, listed.sender):
            raise Refused(f"{path} is for {listed.sender}, and --sender is {self.sender}")
        sender = listed.sender or self._sender(node)
        chain_id, nonce = node.batch(calls.chain_id(), calls.nonce(sender, None))
        snapshots.require_chain(node, chain_id, listed.chain_id)
        if listed.nonce not in (None, nonce) and any(step.to is None for step in listed.steps):
            raise Refused(
                f"{path} starts at nonce {listed.nonce}, but the sender's is {nonce}, so its "
                "contracts would not be where its later steps expect them; make the file again"
            )
        job = replace(self, choices=replace(self.choices, labels=listed.labels))
        return job._of_steps(node, sender, lambda: Recording(listed.steps))

    def _of_the_rest(self, stopped: Proposal) -> SavedPreview:
        """The manifest is brought up to date first, as the rest builds on what is mined."""
        node, sender = find_node(self.rpc), stopped.plan.sender
        if self.sender not in (None, sender):
            raise Refused(f"{stopped.source} is for {sender}, and --sender is {self.sender}")
        files = ReleaseFiles(node.reader(), stopped, self.manifest, writes=not self.against)
        rest = Rest(files, until_final(node, Wait()))
        if not rest.steps:
            raise Refused(f"every step of {stopped.source} has run, so no rest is left")
        choices = replace(
            self.choices,
            labels={**rest.labels, **self.choices.labels},
            kept=stopped.builds_of(),
            rest_of=stopped.digest,
            vary=[*self.choices.vary, *rest.varied],
        )
        manifest = self.manifest if self.manifest and self.manifest.exists() else None
        job = replace(self, manifest=manifest, choices=choices)
        return job._of_steps(node, sender, lambda: Recording(rest.steps), rest.require_fits)

    def _added_to(self, node: Node, recipes: Sequence[Recipe]) -> Contracts:
        """To name a contract that the manifest has, or to be on another chain, is to start anew."""
        if not (self.manifest and self.manifest.exists()):
            return Contracts()
        contracts = Contracts.load(self.manifest)
        manifest, names = contracts.manifest, {recipe.build.name for recipe in recipes}
        assert manifest is not None
        if manifest.chain_id != node.ask(calls.chain_id()) or names & manifest.contracts.keys():
            return Contracts()
        listed, head = manifest.contracts.values(), node.ask(calls.head()).number
        codes = node.batch(*(calls.code(each.address, head) for each in listed))
        on_chain = list(map(hash_of, codes)) == [each.runtime_hash for each in listed]
        return contracts if on_chain else Contracts()

    def _of_steps(
        self,
        node: Node,
        sender: str,
        record: Callable[[], Recording],
        require: Callable[[Plan], None] = lambda _: None,
    ) -> SavedPreview:
        """Only the steps are taken from `record`. They are simulated afresh, in order."""
        choices = replace(self._choices(), contracts=Contracts.load(self.manifest))
        chain_id = choices.contracts.manifest.chain_id if choices.contracts.manifest else None
        take = partial(snapshots.take, node.reader(), sender, chain_id=chain_id)
        earlier = take(lambda _: [])
        earlier.fee_cap([], choices.fees, lambda _: None)  # a mistyped fee need not wait
        recording = record()
        snapshot = take(partial(preflight.reads, []))
        if snapshot.unmined or snapshot.nonce != earlier.nonce:
            raise Refused(
                f"{sender} has a transaction pending, or sent one just now, so the addresses of "
                "new contracts are not settled; preview again once it is mined. If the script "
                "sent it, with a node and a key of its own, it is a real transaction"
            )
        if self._previewed and self.against:
            require_same_release(self._previewed, recording.steps, snapshot)
            return SavedPreview(self._previewed, self.against, node.host, recording.cautions)
        called = {step.to for step in recording.steps if step.to}
        unnamed = sorted(called - choices.contracts.names.keys())
        codes = node.in_batches([calls.code(address, snapshot.head.number) for address in unnamed])
        ours = abis_of_deployed(
            dict(zip(unnamed, codes, strict=True)), choices.artifacts, choices.warn
        )
        choices = replace(
            choices, recording=recording, book=joined_labels(choices.book, dict(ours))
        )
        release = predict_release(snapshot, recording.steps, choices)
        require(release.plan)
        return self._saved(release, node)

    @cached_property
    def _previewed(self) -> Proposal | None:
        return open_file(self.against, "preview") if self.against else None

    def _choices(self) -> Choices:
        if self.out:
            documents.reserve("preview", self.out)
        beside = builds_beside(self.out or default_preview(0))
        return replace(self.choices, kept=[*self.choices.kept, *beside])

    def _node(self) -> Node:
        if node := Node.at(self.rpc) if self.rpc else local_node():
            return node
        from shiftora.workflows.local_chain import ephemeral  # loading an EVM takes a second

        return ephemeral()

    def _sender(self, node: Node) -> str:
        if self._previewed:
            return self.sender or self._previewed.plan.sender
        if self.sender is None and not is_development(node):
            raise BadInput("pass --sender ADDRESS: the account that would deploy")
        return self.sender or parse_address("dev0")

    def _saved(self, release: Proposal, node: Node) -> SavedPreview:
        path = self.out or default_preview(release.plan.chain_id)
        documents.reserve("preview", path)
        for build in dict.fromkeys(release.contracts.builds.values()):
            keep_build(path, build)
        documents.save(release.plan, path)
        return SavedPreview(release, path, node.host)
