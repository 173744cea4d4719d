"""A contract's bytecode on a fast EVM, held against the Python model after every action."""

import re
from collections import Counter
from typing import Any, NamedTuple

import pyrevm

from shiftora.builds.abi import RawLog
from shiftora.games.game import Action, Game
from shiftora.games.refusal import Refusal
from tests.checks import words
from tests.checks.slots import slots

CONTRACT = "0x" + "c0" * 20
WALLETS = tuple("0x" + byte * 20 for byte in ("a1", "b2", "c3", "d4"))
STRANGER = "0x" + "e5" * 20
ACCEPTED = "accepted"

_ERROR = words.topic("Error(string)")[:4]
_REVERT = re.compile(r"Revert \{ gas_used: \d+, output: 0x(\w*) \}")


class Disagreement(AssertionError):
    """The bytecode did not do what was expected of it."""


class Result(NamedTuple):
    reverted: bool
    output: bytes
    logs: tuple[tuple[str, RawLog], ...] = ()


def returned(output: bytes) -> Result:
    return Result(False, output)


def refused(reason: str) -> Result:
    return Result(True, _ERROR + words.encode(reason.encode()))


def expect(actual: object, expected: object, *context: object) -> None:
    if actual != expected:
        raise Disagreement(f"{context}\n  expected {expected!r}\n  got      {actual!r}")


class Referee:
    """Plays each action on the bytecode and on the model, and raises if they differ at all."""

    def __init__(self, game: Game[Any], runtime_code: bytes | None = None) -> None:
        self.game = game
        self.outcomes: Counter[str] = Counter()
        self._code = runtime_code or game.build.runtime_code
        self.clear()

    def clear(self) -> None:
        """Forget every game. Long runs need this, since pyrevm's journal only grows."""
        self.evm = pyrevm.EVM(spec_id="CANCUN")
        self.evm.insert_account_info(CONTRACT, pyrevm.AccountInfo(code=self._code))
        self.states = dict.fromkeys(WALLETS, self.game.unstarted)

    def put(self, wallet: str, state: Any, second_counter: int = 0) -> None:
        """Write a state straight into storage."""
        for slot, value in slots(wallet, state, second_counter).items():
            self.evm.insert_account_storage(CONTRACT, slot, value)
        self.states[wallet] = state

    def stored(self, wallet: str) -> dict[int, int]:
        own = slots(wallet, self.game.unstarted)
        return {slot: self.evm.storage(CONTRACT, slot) for slot in own}

    def call(self, wallet: str, calldata: bytes, value: int = 0) -> Result:
        try:
            output = self.evm.message_call(wallet, CONTRACT, calldata, value)
        except RuntimeError as error:
            if not (revert := _REVERT.fullmatch(str(error))):
                raise
            return Result(True, bytes.fromhex(revert[1]))
        assert self.evm.result
        logs = [(log.address.lower(), *log.data) for log in self.evm.result.logs]
        return Result(False, output, tuple((at, RawLog(tuple(t), data)) for at, t, data in logs))

    def act(self, wallet: str, action: Action) -> str:
        """Compare the raw logs or revert data, then the state. Return the refusal or `ACCEPTED`."""
        before = self.states[wallet]
        try:
            self.states[wallet], event = self.game.predict(before, wallet, action)
            outcome, expected = ACCEPTED, Result(False, b"", ((CONTRACT, event),))
        except Refusal as refusal:
            outcome, expected = refusal.reason, refused(refusal.reason)
        expect(self.call(wallet, self.game.calldata(action)), expected, before, action)
        self.check_state(wallet, before, action)
        self.outcomes[outcome] += 1
        return outcome

    def check_state(self, wallet: str, *context: object) -> None:
        """Read a wallet's state, as a stranger to it."""
        actual = self.call(STRANGER, words.state_calldata(wallet))
        expect(actual, returned(words.encode_state(self.states[wallet])), wallet, *context)


class TwinReferee(Referee):
    """Also makes every call on an earlier build, whose logs, refusals and views must be the same.

    A write that the earlier build lacks is not compared; its storage is copied across.
    """

    def __init__(self, game: Game[Any], earlier: Game[Any]) -> None:
        self.twin = Referee(earlier)
        self.compared = 0
        added = game.writes.keys() - earlier.writes.keys()
        self._added = {game.writes[name].hash[:4] for name in added}
        super().__init__(game)

    def clear(self) -> None:
        super().clear()
        self.twin.clear()

    def put(self, wallet: str, state: Any, second_counter: int = 0) -> None:
        super().put(wallet, state, second_counter)
        self.twin.put(wallet, state, second_counter)

    def call(self, wallet: str, calldata: bytes, value: int = 0) -> Result:
        result = super().call(wallet, calldata, value)
        if calldata[:4] in self._added:
            for slot, word in self.stored(wallet).items():
                self.twin.evm.insert_account_storage(CONTRACT, slot, word)
        else:
            expect(result, self.twin.call(wallet, calldata, value), "two builds", calldata.hex())
            self.compared += 1
        return result
