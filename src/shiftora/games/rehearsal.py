"""The whole job on an ephemeral chain, through the same workflows as on any other."""

import tempfile
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from shiftora.devnode.accounts import CHAIN_ID, DEVELOPMENT_ACCOUNTS
from shiftora.errors import Refused
from shiftora.evidence.manifest import Manifest
from shiftora.evidence.preview import Preview
from shiftora.evidence.record import Record
from shiftora.evidence.review import Review
from shiftora.games.game import Cue, Intent
from shiftora.games.replay.history import History, history
from shiftora.rpc.flight import ONE_LOOK
from shiftora.rpc.signers import Signer
from shiftora.workflows.check.outcome import Outcome
from shiftora.workflows.check.records import verify_record
from shiftora.workflows.deployment import Deployment
from shiftora.workflows.local_chain import ephemeral
from shiftora.workflows.predict.preview import preview_games
from shiftora.workflows.predict.release import Release
from shiftora.workflows.predict.review import Reviewed, review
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


Scene = Release | Manifest | Wrote | TurnedDown | History


def rehearse(folder: Path, scripts: Mapping[str, Iterable[Cue]]) -> Iterator[Scene]:
    """Yield each step once it is done. Any step that does not go as predicted is refused.

    A game that has no script of the caller's plays its own.
    """
    _reserve(folder)
    node, signer = ephemeral(), Signer(DEVELOPMENT_ACCOUNTS[0].key)
    release = preview_games(node, signer.address)
    documents.save(release.preview, folder / "preview.json")
    yield release
    with tempfile.TemporaryDirectory() as scratch:
        # An earlier rehearsal's manifest is of another chain, so this one cannot add to it.
        runner, fresh = Runner(node, signer, home=Path(scratch)), Path(scratch, "manifest.json")
        manifest = deploy(runner, release, fresh)
        documents.save(manifest, folder / "manifest.json")
        for path in records_beside(fresh).iterdir():
            _save_and_verify(documents.load(Record, path), folder / path.relative_to(scratch))
        yield manifest
        player = _Player(Deployment(node, manifest), runner, folder)
        for game in player.deployment.games:
            yield from player.play(scripts.get(game.name) or game.rehearsal())
    replayed = history(player.deployment, signer.address)
    if replayed.problem:
        raise Refused(replayed.problem)
    yield replayed


def _reserve(folder: Path) -> None:
    """An earlier rehearsal's files may be written over, but never a real deployment's."""
    path = folder / "manifest.json"
    documents.reserve(Preview, folder / "preview.json")
    documents.reserve(Manifest, path)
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
        stale: list[tuple[str, Review]] = []
        for intent, role, label in cues:
            name = label or intent.name
            if role == "wrong":
                yield self._turned_down(f"a wrong move: {name}", intent)
            elif role == "stale":
                reviewed = review(self.deployment, self._writer.runner.signer.address, intent)
                stale.append((f"a stale move: {name}, reviewed a move ago", reviewed))
            else:
                yield self._write(name, intent)
                while stale:
                    yield self._turned_down(*stale.pop())

    def _write(self, name: str, intent: Intent) -> Wrote:
        outcome = self._writer.write(self.deployment, intent)
        if outcome.exit_status or outcome.record is None:
            raise Refused(f"{name} came out {': '.join(outcome.finding)}")
        self._writes += 1
        path = self._folder / f"record-{self._writes}-{'-'.join(name.split()[:2])}.json"
        _save_and_verify(outcome.record, path)
        return Wrote(name, replace(outcome, saved_at=path))

    def _turned_down(self, name: str, attempt: Intent | Review) -> TurnedDown:
        try:
            if isinstance(attempt, Review):
                self._writer.submit(Reviewed.checked(attempt))
            else:
                self._writer.write(self.deployment, attempt)
        except Refused as refusal:
            return TurnedDown(name, str(refusal))
        raise Refused(f"{name} was not refused")
