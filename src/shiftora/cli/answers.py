"""What `--json` prints. `shiftora schema` is made from these, and a test holds answers to them."""

from typing import Any, Literal

from shiftora.evidence.checks import MEANINGS, Status, Verdict
from shiftora.evidence.document import Part
from shiftora.evidence.plan import Plan

Json = dict[str, Any]


class StorageAnswer(Part):
    """A variable that ends otherwise than it began. Values are written as an event's fields are."""

    contract: str
    slot: str
    variable: str | None
    """As in the source, such as `terms[7].cap`. If null, the values are 32 bytes in hex."""
    before: Any
    after: Any
    partial: bool = False
    """A string that shrank: its old tail was never touched, and so is not known."""


class BalanceAnswer(Part):
    account: str
    asset: str
    """`ether`, or a token's address."""
    change: str
    """Signed, in the smallest unit, without the fee."""


class EventAnswer(Part):
    name: str | None
    fields: Json
    topics: list[str]
    data: str
    address: str | None = None
    """This and `emitter` are absent for a game's event."""
    emitter: str | None = None


class NetEffects(Part):
    storage: list[StorageAnswer] = []
    balances: list[BalanceAnswer] = []


class PreviewAnswer(NetEffects, Plan):
    """Of `preview`: the file's keys, and what follows from them. Only the file can be deployed."""

    cautions: list[str]


class VerdictAnswer(NetEffects):
    """Of `verify`, and of every write. A key is absent or null where it does not apply."""

    verdict: Verdict | None = None
    reason: str = ""
    error: str = ""
    """What failed, was refused or was bad input. Every command's error has this key."""
    checks: dict[Literal[*MEANINGS], Status] = {}  # type: ignore[valid-type]
    check_reasons: dict[str, str] = {}
    """Why a check did not pass, or on whose word it did."""
    chain_id: int = 0
    contract: str | None = None
    account: str | None = None
    action: str | None = None
    writes: list[Json] = []
    """Each write of the transaction, with its `contract`, `account`, `action` and `verdict`."""
    predicted_by: Literal["rules", "simulation", "build"] | None = None
    caveat: str | None = None
    """Says that a simulation rests on the node's word."""
    transaction_hash: str | None = None
    replaces: str | None = None
    """The hash that was first sent, if another was mined."""
    sent: bool = False
    """For a write, even after an error: whether a transaction for it has reached a node."""
    resumed: bool = False
    """Whether an earlier run signed it."""
    block: int | None = None
    gas_used: int | None = None
    value: str | None = None
    confirmations: int | None = None
    inclusion: Literal["proven", "not proven"] | None = None
    predicted_event: EventAnswer | None = None
    """For a move."""
    predicted_events: list[EventAnswer] = []
    predicted_result: Any = None
    actual_events: list[EventAnswer] = []
    chain_events: list[EventAnswer] = []
    """Logs that the chain itself adds, which are not compared."""
    varied: list[str] = []
    """What was approximate, and so was not compared."""
    differences: list[Json] = []
    """What a wallet altered, as `field`, `reviewed` and `actual`."""
    late: bool | None = None
    """Whether the review had expired."""
    board_changed: bool | None = None
    """Whether the board has changed since. It never alters the verdict."""
    record: str | None = None
    """Where it was saved."""
    review: Plan | None = None
    """For a review that was only saved."""
    contracts: dict[str, Json] = {}
    """For a manifest, a preview or a deployment: each one's `address` and `checks`."""
    faults: dict[str, str | None] = {}
    cautions: list[str] = []
    steps: list[Json] = []
    """For a release that stopped: what each mined step did."""
    next_command: str | None = None
    manifest: str = ""
    """Where `verify --against PREVIEW` saved it."""


class FileAnswer(VerdictAnswer):
    file: str
    exit_status: int


class ListAnswer(Part):
    """Of `verify` on several files, or on a folder."""

    results: list[FileAnswer]
    skipped: list[str]
    """Files of other kinds."""


class AuditAnswer(ListAnswer):
    """Of `audit`. A change's `watched` says whether it fails the audit."""

    block: int
    missing: list[str]
    """Transactions of the manifest's releases that have no record that holds."""
    unfinished: list[str]
    """The digests of releases that stopped, and that no later one closed."""
    sources: list[Json]
    """Each `contract` whose kept source does not give its code, with the `reason`."""
    not_compiled: list[str]
    """The contracts, such as Solidity's, of which only the kept code was checked."""
    storage: list[Json]
    """Slots that changed with no record. `found_by` is a later transaction that shows it."""
    drift: list[Json]
    """Each `view` that no longer answers as recorded, with its `contract`, `before` and `after`."""
    unrecorded: list[Json]
    """Each `event` with no record: its `contract`, `fields`, `block` and `transaction_hash`."""
    allow: list[str]
    """The names with which `--allow` would accept those changes."""


class CallAnswer(Part):
    """Of `call`."""

    result: Any
    """One value, a list of several, or null. A decimal is a string."""
    block: int
