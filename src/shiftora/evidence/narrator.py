"""What the core asks of a game, to put its moves into words."""

from typing import Any, Protocol

from shiftora.evidence.events import Event
from shiftora.evidence.facts import Log
from shiftora.evidence.plan import PlannedStep


class Narrator(Protocol):
    """The words for the moves of a contract that has rules. None of these may raise."""

    @property
    def contract(self) -> str:
        """Its name."""

    def title(self, planned: PlannedStep) -> str: ...

    def warnings(self, planned: PlannedStep) -> list[str]:
        """Why a user may not want a move that the rules accept."""

    def drawing(self, planned: PlannedStep) -> Any:
        """The states before and after, as something that rich can print; or None."""

    def event(self, log: Log) -> Event: ...

    def action(self, log: Log) -> str:
        """The write that a log stands for."""
