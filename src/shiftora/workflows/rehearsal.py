"""The whole job on an ephemeral chain, through the same workflows as on any other."""

import tempfile
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from shiftora.devnode.accounts import CHAIN_ID, DEVELOPMENT_ACCOUNTS
from shiftora.errors import BadInput, Refused
from shiftora.evidence.manifest import Manifest
from shiftora.evidence.preview import Preview
from shiftora.evidence.record import Record
from shiftora.evidence.review import Review
from shiftora.games.sudoku.grid import PEERS, Grid
from shiftora.games.sudoku.puzzles import flaw
from shiftora.games.sudoku.solver import solutions
from shiftora.rpc.signers import Signer
from shiftora.workflows import documents
from shiftora.workflows.deploy.deploy import deploy
from shiftora.workflows.deploy.preview import preview
from shiftora.workflows.deployment import Deployment
from shiftora.workflows.history.history import History, history
from shiftora.workflows.local_chain import ephemeral
from shiftora.workflows.verify.outcome import Outcome
from shiftora.workflows.verify.verify import verify_record
from shiftora.workflows.write import intents
from shiftora.workflows.write.intents import Intent
from shiftora.workflows.write.review import review
from shiftora.workflows.write.sender import Sender

PUZZLE: Grid = tuple(
    map(int, "408079300050062109296031000070000040300050071001723800500087600000006008009015400")
)


class Wrote(NamedTuple):
    name: str
    outcome: Outcome


class TurnedDown(NamedTuple):
    name: str
    refusal: str


Scene = Preview | Manifest | Wrote | TurnedDown | History


def rehearse(puzzle: Grid, folder: Path) -> Iterator[Scene]:
    """Yield each step once it is done. Any step that does not go as predicted is refused."""
    found = solutions(puzzle, limit=1) if 0 in puzzle else []
    if not found:
        raise BadInput(f"the puzzle cannot be played: {flaw(puzzle)}")
    _reserve(folder)
    node, signer = ephemeral(), Signer(DEVELOPMENT_ACCOUNTS[0].key)
    planned = preview(node, signer.address)
    documents.save(planned, folder / "preview.json")
    yield planned
    with tempfile.TemporaryDirectory() as scratch:
        sender = Sender(node, signer, home=Path(scratch))
        manifest = deploy(sender, planned, planned.digest, Path(scratch, "manifest.json"))
        documents.save(manifest, folder / "manifest.json")
        yield manifest
        player = _Player(Deployment(node, manifest), sender, folder)
        yield from player.tiles()
        yield from player.sudoku(puzzle, found[0])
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


class _Player:
    def __init__(self, deployment: Deployment, sender: Sender, folder: Path) -> None:
        self.deployment, self._sender, self._folder = deployment, sender, folder
        self._writes = 0

    def tiles(self) -> Iterator[Scene]:
        yield self._write("tiles reset", intents.reset())
        yield self._turned_down("a wrong move: tiles slide 0", intents.slide(0))
        overtaken = self._review(intents.slide(1))
        yield self._write("tiles slide 7", intents.slide(7))
        yield self._turned_down("a stale move: tiles slide 1, reviewed a move ago", overtaken)
        yield self._write("tiles slide 8", intents.slide(8))

    def sudoku(self, puzzle: Grid, solution: Grid) -> Iterator[Scene]:
        cell = puzzle.index(0)
        row, column = cell // 9 + 1, cell % 9 + 1
        yield self._write("sudoku start", intents.start(puzzle, force=True))
        if taken := max(puzzle[peer] for peer in PEERS[cell]):
            wrong = intents.place(row, column, taken)
            yield self._turned_down(f"a wrong move: {wrong.name}", wrong)
        right = intents.place(row, column, solution[cell])
        yield self._write(right.name, right)
        if puzzle.count(0) > 1:  # else that solved it, and solved is final
            yield self._write("sudoku undo", intents.undo())
            yield self._write("sudoku redo", intents.redo())
            yield self._write("sudoku finish", intents.commit(puzzle, solution))

    def _review(self, intent: Intent[Any]) -> Review:
        return review(self.deployment, self._sender.signer.address, intent)

    def _write(self, name: str, intent: Intent[Any]) -> Wrote:
        outcome = self._sender.submit(self._review(intent), intent.name)
        if outcome.exit_status or outcome.record is None:
            raise Refused(f"{name} came out {': '.join(outcome.finding)}")
        self._writes += 1
        path = self._folder / f"record-{self._writes}-{'-'.join(name.split()[:2])}.json"
        documents.reserve(Record, path)
        documents.save(outcome.record, path)
        verify_record(documents.load(Record, path), None, self._sender.wait)
        return Wrote(name, replace(outcome, saved_at=path))

    def _turned_down(self, name: str, attempt: Intent[Any] | Review) -> TurnedDown:
        try:
            reviewed = attempt if isinstance(attempt, Review) else self._review(attempt)
            self._sender.submit(reviewed, name)
        except Refused as refusal:
            return TurnedDown(name, str(refusal))
        raise Refused(f"{name} was not refused")
