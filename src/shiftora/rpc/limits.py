"""What a scan learns about a provider's limits, which each words in its own way or not at all."""

from dataclasses import dataclass

_FIRST_REST, _LONGEST_REST = 4, 64


@dataclass
class Span:
    """How many blocks to ask for: as many as the node has served, and now and then more."""

    blocks: int
    served: int = 0
    """The widest query that the node has answered."""
    _refused: int = 0
    """The narrowest that it has turned down."""
    _rest: int = _FIRST_REST
    _answers_to_wait_for: int = 0

    def was_served(self, asked: int) -> None:
        self.served = max(self.served, asked)
        self._answers_to_wait_for -= 1
        if asked == self.blocks and self._answers_to_wait_for <= 0:
            between = (self.served + self._refused) // 2
            self.blocks = between if between > self.served else 2 * self.served

    def was_refused(self, asked: int) -> None:
        if asked <= self.served:  # the cap is on the answer's size, or these blocks are older
            self.served, self._rest = 0, _FIRST_REST
        if not self.served < self._refused < asked:
            self._refused = asked
        self.blocks = self.served or max(asked // 4, 1)
        self._answers_to_wait_for = self._rest
        if self.served:  # each try that fails makes the next one rarer
            self._rest = min(2 * self._rest, _LONGEST_REST)


@dataclass
class Pace:
    """Seconds between queries: none until the node throttles, and then just enough."""

    interval: float = 0

    def was_served(self) -> None:
        self.interval *= 0.999

    def was_throttled(self) -> None:
        self.interval = min(max(1.3 * self.interval, 0.1), 1)
