"""What a script's run on a fork gave: its steps, and what else bears on predicting them."""

from collections.abc import Sequence
from dataclasses import dataclass

from shiftora.evidence.plan import Step
from shiftora.workflows.predict.simulation import Observation


@dataclass(frozen=True)
class Recording:
    steps: Sequence[Step] = ()
    cautions: Sequence[str] = ()
    """Where the script saw something that is not true of the chain."""

    def wait_before(self, index: int) -> str | None:
        """In words, the time or the blocks that the script let pass before a step."""
        return None

    def require_no_carried_value(self, observed: Sequence[Observation]) -> None:
        """Refuse an argument that holds an earlier step's value, if that moves with the block."""
