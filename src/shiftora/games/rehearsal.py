"""The whole job on an ephemeral chain, through the same workflows as on any other."""

import tempfile
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from shiftora.devnode.accounts import CHAIN_ID, DEVELOPMENT_ACCOUNTS
from shiftora.errors import Refused
from shiftora.evidence.manifest import Manifest
from shiftora.evidence.record import Record
from shiftora.games.chain.deployed import games_of
from shiftora.games.chain.request import Play
from shiftora.games.game import Cue
from shiftora.games.replay.history import History, history
from shiftora.rpc.flight import ONE_LOOK
from shiftora.rpc.signers import Signer
from shiftora.workflows.check.outcome import Outcome
from shiftora.workflows.check.records import verify_record
from shiftora.workflows.deployment import Deployment
from shiftora.workflows.local_chain import ephemeral
from shiftora.workflows.predict.named import preview_packaged
from shiftora.workflows.predict.proposal import Proposal
from shiftora.workflows.predict.review import review
from shiftora.workflows.send.release import deploy
from shiftora.workflows.send.runner import Runner
from shiftora.workflows.send.write import Writer
from shiftora.workflows.store import documents
from shiftora.workflows.store.records import records_beside


class Wrote(NamedTuple):
    name: str
    outcome: Outcome


class TurnedDown(NamedTuple):
    name: str
    refusal: str


Scene = Proposal | Manifest | Wrote | TurnedDown | History


def rehearse(folder: Path, scripts: Mapping[str, Iterable[Cue]]) -> Iterator[Scene]:
    """Yield each step once it is done. Any step that does not go as predicted is refused.

    A game that has no script of the caller's plays its own.
    """
    _reserve(folder)
    node, signer = ephemeral(), Signer(DEVELOPMENT_ACCOUNTS[0].key)
    preview = preview_packaged(node, signer.address)
    documents.save(preview.plan, folder / "preview.json")
    yield preview
    with tempfile.TemporaryDirectory() as scratch:
        # An earlier rehearsal's manifest is of another chain, so this one cannot add to it.
        runner, fresh = Runner(node, signer, home=Path(scratch)), Path(scratch, "manifest.json")
        manifest = deploy(runner, preview, fresh)
        documents.save(manifest, folder / "manifest.json")
        for path in records_beside(fresh).iterdir():
            _save_and_verify(documents.load(Record, path), folder / path.relative_to(scratch))
        yield manifest
        player = _Player(Deployment(node, manifest), runner, folder)
        for game in games_of(player.deployment.contracts).values():
            yield from player.play(scripts.get(game.name) or game.rehearsal())
    replayed = history(player.deployment, signer.address)
    if replayed.problem:
        raise Refused(replayed.problem)
    yield replayed


def _reserve(folder: Path) -> None:
    """An earlier rehearsal's files may be written over, but never a real deployment's."""
    path = folder / "manifest.json"
    documents.reserve("preview", folder / "preview.json")
    documents.reserve("manifest", path)
    if path.exists():
        manifest = documents.load(Manifest, path)
        if (manifest.chain_id, manifest.deployer) != (CHAIN_ID, DEVELOPMENT_ACCOUNTS[0].address):
            raise Refused(f"{path} is another deployment's manifest; choose another --out")


def _save_and_verify(record: Record, path: Path) -> None:
    documents.save(record, path)
    report = verify_record(documents.load(Record, path), None, ONE_LOOK)
    if report.exit_status:
        raise Refused(f"{path} does not verify: {report.finding.reason}")


class _Player:
    def __init__(self, deployment: Deployment, runner: Runner, folder: Path) -> None:
        self.deployment, self._folder, self._writes = deployment, folder, 0
        self._writer = Writer(runner, approve=lambda *_: None)

    def play(self, cues: Iterable[Cue]) -> Iterator[Scene]:
        stale: list[tuple[str, Proposal]] = []
        for intent, role, label in cues:
            name, request = label or intent.name, Play(intent)
            if role == "wrong":
                yield self._turned_down(f"a wrong move: {name}", request)
            elif role == "stale":
                reviewed = review(self.deployment, self._writer.runner.signer.address, request)
                stale.append((f"a stale move: {name}, reviewed a move ago", reviewed))
            else:
                yield self._write(name, request)
                while stale:
                    yield self._turned_down(*stale.pop())

    def _write(self, name: str, request: Play) -> Wrote:
        outcome = self._writer.write(self.deployment, request)
        if outcome.exit_status or outcome.record is None:
            raise Refused(f"{name} came out {': '.join(outcome.finding)}")
        self._writes += 1
        path = self._folder / f"record-{self._writes}-{'-'.join(name.split()[:2])}.json"
        _save_and_verify(outcome.record, path)
        return Wrote(name, replace(outcome, saved_at=path))

    def _turned_down(self, name: str, attempt: Play | Proposal) -> TurnedDown:
        try:
            if isinstance(attempt, Proposal):
                self._writer.submit(attempt)
            else:
                self._writer.write(self.deployment, attempt)
        except Refused as refusal:
            return TurnedDown(name, str(refusal))
        raise Refused(f"{name} was not refused")
