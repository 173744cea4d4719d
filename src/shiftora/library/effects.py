"""`effects`: what a test's transaction did to storage, ether and tokens, as a review shows it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from shiftora.errors import BadInput
from shiftora.evidence.directory import Directory
from shiftora.evidence.effect_lines import Line, effect_lines
from shiftora.evidence.effects import BlockTime, Effects, StorageWrite
from shiftora.evidence.summary import ETHER, net_balances, summary_json
from shiftora.library.contracts import address_of, is_boa
from shiftora.library.mined import last_call, status_and_logs
from shiftora.library.naming import directory_for, known_to_titanoboa, known_to_web3
from shiftora.library.titanoboa import trace_of_call
from shiftora.library.tracing import trace_of_receipt
from shiftora.text import plain
from shiftora.workflows.predict.simulators.scenario import Run
from shiftora.workflows.predict.storage import predicted_writes


@dataclass(frozen=True)
class ObservedEffects:
    """`storage` and `balances` are as in a command's JSON. `str()` has a line for each change."""

    storage: list[dict[str, Any]]
    balances: list[dict[str, str]]
    _text: str = field(repr=False, compare=False)

    def __str__(self) -> str:
        return self._text


def effects(
    receipt: Any, w3: Any = None, *, names: Mapping[str, Any] | None = None
) -> ObservedEffects:
    """Of Ape's receipt; of web3.py's, with its `Web3`; or of a titanoboa contract's last call.

    `names` are for the text, such as `{"alice": alice}`. A contract goes by its own name without.
    titanoboa has to be imported before Shiftora, as its pytest plugin is, and not be in fast mode.
    """
    if isinstance(receipt, list):
        raise BadInput("logs do not show what a call wrote; pass the contract that was called")
    succeeded, logs = status_and_logs(receipt)
    if not succeeded:
        return ObservedEffects([], [], "reverted")
    if is_boa(receipt):
        call = last_call(receipt)
        (when, trace), look_up = trace_of_call(call), partial(known_to_titanoboa, call.env)
    elif w3 := w3 or getattr(getattr(receipt, "provider", None), "web3", None):
        (when, trace), look_up = trace_of_receipt(receipt, w3), partial(known_to_web3, w3)
    else:
        raise BadInput("web3.py's receipt does not know its node; write `effects(receipt, w3)`")
    given = {address_of(account): name for name, account in (names or {}).items()}
    run = Run.of(when, trace._replace(logs=logs))
    directory = directory_for(run, given, look_up)
    writes = [_as_seen(write, when) for write in predicted_writes(run, (), directory)]
    seen = run.effects(Effects()).model_copy(update={"storage": writes})
    text = "\n".join(map(str, _lines(seen, directory))) or "changes nothing"
    return ObservedEffects(**summary_json(seen, directory), _text=text)


def _as_seen(write: StorageWrite, when: BlockTime) -> StorageWrite:
    """The block's time is shown as that, as it is another in each run of a test."""
    timed = {"follows": "timestamp", "at": when.timestamp} if write.after == when.timestamp else {}
    return write.model_copy(update={"by_amount": False, **timed})


def _lines(seen: Effects, directory: Directory) -> list[Line]:
    """A contract's place follows from the order of the calls, and not from its address."""
    order = {address: place for place, address in enumerate(directory.names)}
    writes = sorted(seen.storage or (), key=lambda write: order.get(write.address, len(order)))
    created = [Line("creates", plain(directory.name(new.address))) for new in seen.creates]
    tokens = [
        Line("holds", plain(directory.name(account)), plain(f"{change:+} {directory.name(asset)}"))
        for (account, asset), change in net_balances(seen, directory).items()
        if asset != ETHER
    ]
    return created + effect_lines(seen.model_copy(update={"storage": writes}), directory) + tokens
