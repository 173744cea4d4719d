"""Files of versions 1 to 3, as version 4 would hold them. Nothing else knows of those versions.

What a file states is carried over, true or not, for the usual checks to judge. What version 4 has
no place for is checked here.
"""

from contextlib import suppress
from pathlib import Path
from typing import Any

import eth_abi.abi
import pydantic
from eth_abi.exceptions import DecodingError
from eth_utils.hexadecimal import decode_hex

from shiftora.builds import registry
from shiftora.builds.abi import Abi, require_well_formed
from shiftora.builds.build import Build
from shiftora.errors import BadInput, Refused
from shiftora.evidence.creation import FACTORY
from shiftora.evidence.directory import NODES_WORD, Directory
from shiftora.evidence.document import (
    VERSION,
    checksummed,
    digest_of,
    hash_of,
    kind_of,
    require_intact,
)
from shiftora.evidence.facts import Log
from shiftora.evidence.judge.execution import execution_of
from shiftora.evidence.judge.receipt import finding_on, reviewed_later
from shiftora.evidence.plan import LIFETIME, Plan
from shiftora.evidence.preview_parts import Creation
from shiftora.evidence.record import Record
from shiftora.rpc.flight import Flight
from shiftora.rpc.signers import Unsigned
from shiftora.workflows.store.builds import build_of

Json = dict[str, Any]

# The keys that each part had. One with a question mark may be null, or left out.
_SEAL = "format version digest?"
_TERMS = "block nonce unmined fee_cap expires_at valid_for?"
_REVIEW = f"{_SEAL} {_TERMS} gas_estimate gas_limit rollup_fees?"
_CALL = "chain_id account contract runtime_hash calldata"
_PREDICTION = f"{_CALL} game action before after event"
_OUTCOME = "value? returned? returned_moving? least_gas?"
_SIMULATION = f"{_CALL} {_OUTCOME} predicted_by? caveat? name abi events"
_STEP = f"to? data {_OUTCOME} runtime_hash? gas gas_limit rollup_fees? name? abi? events? creates?"
_PREVIEW = "chain_id sender compiler? settings block? fee_cap balance"
_SCRIPT = "nonce existing? changes? outflows? unused_addresses?"
_CREATION = (
    "address nonce? init_code_hash runtime_hash? init_code_size runtime_size gas gas_limit "
    "rollup_fees? build_hash? arguments? encoded_arguments?"
)
_EVIDENCE = "verdict replaces? transaction receipt header proofs?"

_AGAIN = "make a new preview"


def upgraded(fields: Json, path: Path | None) -> Json:
    """`path` is the file, if there is one: a preview's own builds are kept beside it."""
    kind = kind_of(fields)
    try:
        match kind:
            case "review":
                return _review(fields).as_json()
            case "preview":
                return _preview(fields, path)
            case "record":
                return _record(fields)
            case "journal":
                entries = [_entry(each, path) for each in _listed(fields, "entries")]
                return fields | {"version": VERSION, "entries": entries}
            case "manifest":
                return fields | {"version": VERSION}
        fault = "no release wrote one"
    except pydantic.ValidationError as error:
        first = error.errors()[0]
        fault = f"{'.'.join(map(str, first['loc']))[:80] or 'fields'}: {first['msg']}"
    except _Malformed as error:
        fault = str(error)
    except (AttributeError, LookupError, TypeError, ValueError):
        fault = "a field holds the wrong kind of value"
    raise BadInput(f"it is not a valid {kind}: {fault}")


class _Malformed(Exception):
    pass


def _some(part: Json, keys: str) -> Json:
    return {key: part[key] for key in keys.replace("?", "").split() if key in part}


def _only(part: Any, what: str, keys: str) -> Json:
    if not isinstance(part, dict):
        raise _Malformed(f"{what}: Input should be an object")
    for key in sorted(part.keys() - _some(part, keys).keys()):
        raise _Malformed(f"{key[:80]}: Extra inputs are not permitted")
    for key in keys.split():
        if not key.endswith("?") and part.get(key) is None:
            raise _Malformed(f"{key}: Field required")
    return part


def _listed(part: Json, key: str) -> list[Any]:
    if not isinstance(items := part.get(key, []), list):
        raise _Malformed(f"{key}: Input should be a list")
    return items


def _review(old: Any) -> Plan:
    simulated = isinstance(old, dict) and "events" in old
    _only(old, "review", f"{_REVIEW} {_SIMULATION if simulated else _PREDICTION}")
    if kind_of(old) != "review" or old["version"] not in range(1, VERSION):
        raise _Malformed("review: its format or version is not one that Shiftora has written")
    require_intact(old)
    labels: Json = {}
    step = _simulated(old, labels) if simulated else _move(old)
    step |= {"gas": old["gas_estimate"], **_some(old, "gas_limit rollup_fees")}
    terms = {"valid_for": LIFETIME, **_some(old, _TERMS)}
    return Plan(
        chain_id=old["chain_id"], sender=old["account"], **terms, steps=[step], labels=labels
    )


def _prediction(old: Any) -> Plan:
    step = _move(_only(old, "prediction", _PREDICTION))
    return Plan(chain_id=old["chain_id"], sender=old["account"], steps=[step])


def _move(old: Json) -> Any:
    _require_action(old)
    return {
        "to": old["contract"],
        "data": old["calldata"],
        "runtime_hash": old["runtime_hash"],
        "events": [_only(old["event"], "event", "topics data") | {"address": old["contract"]}],
        "move": _some(old, "game before after"),
    }


def _require_action(old: Json) -> None:
    """It only repeated the calldata, so it must not tell a reader of the file anything else."""
    action = _only(old["action"], "action", "function args")
    if build := registry.by_runtime_hash(old["runtime_hash"]):
        args = [
            decode_hex(arg)
            if isinstance(arg, str)
            else arg
            if isinstance(arg, int)
            else [*map(int, arg)]
            for arg in _listed(action, "args")
        ]
        for function in build.interface.functions:
            with suppress(BadInput):
                named = function.name == action["function"]
                if named and function.calldata(args) == decode_hex(old["calldata"]):
                    return
        raise Refused('the stored "calldata" does not follow from the action')


def _simulated(old: Json, labels: Json) -> Any:
    if (
        old.get("predicted_by", "simulation") != "simulation"
        or old.get("caveat", NODES_WORD) != NODES_WORD
    ):
        raise _Malformed("caveat: it is not that of a simulation")
    call = _some(old, f"{_OUTCOME} runtime_hash name abi events")
    return _step(call | {"to": old["contract"], "data": old["calldata"]}, labels)


def _step(old: Json, labels: Json) -> Json:
    """Each step held its own names and ABI. These go to `labels`."""
    creates = [
        _only(each, "creates", "name address code_hash unknown_bytes?")
        for each in _listed(old, "creates")
    ]
    creation = bool(creates) and old.get("to") in (None, FACTORY)
    own = checksummed(creates[0]["address"] if creation else old["to"])
    for new in creates:
        _label(labels, new["address"], new["name"])
    try:
        abi = Abi(require_well_formed(_listed(old, "abi")))
    except ValueError:
        raise BadInput('the stored "abi" does not describe the call and its events') from None
    _label(labels, own, old.get("name"))
    for function in abi.functions:
        args = function.arguments(data := decode_hex(old["data"]))
        if args is None or function.calldata(args) != data:
            raise Refused(f'the stored "calldata" is not a call of {function.signature}')
        _label(labels, own, entry=function.entry)
    step = {key: value for key, value in old.items() if key not in ("name", "abi")}
    step["to"], step["returned"] = old.get("to"), old.get("returned", None if creation else "0x")
    if old.get("events") is not None:
        step["events"] = [_event(log, old, abi, own, labels) for log in _listed(old, "events")]
    return step | {"creates": [_some(new, "address code_hash unknown_bytes") for new in creates]}


def _event(old: Any, step: Json, abi: Abi, own: str, labels: Json) -> Json:
    """Version 2 did not say which emitter declares which event. There, only a build can tell."""
    log = Log.from_json(_only(old, "events", "address topics data moving? emitter? event?"))
    fitting = [event.entry for event in abi.events if event.fields(log.raw) is not None]
    entry = None
    if old.get("event") is not None:
        entry = fitting[fitting.index(step["abi"][old["event"]])]
    elif log.address == own and len(fitting) == 1 and not old.get("emitter"):
        entry = fitting[0]
    _label(labels, log.address, old.get("emitter"), entry)
    return _some(old, "address topics data moving")


def _label(labels: Json, address: str, name: str | None = None, entry: Json | None = None) -> None:
    address = checksummed(address)
    name = None if name == address else name
    if name or entry:
        label = labels.setdefault(address, {"name": name, "abi": []})
        if name and label["name"] not in (None, name):
            raise Refused(f"it calls {address} both {label['name']} and {name}")
        label["name"] = label["name"] or name
        if entry and entry not in label["abi"]:
            label["abi"].append(entry)


def _steps(steps: list[Any], traced: bool) -> Json:
    labels: Json = {}
    planned = [_step(_only(each, "steps", _STEP), labels) | {"traced": traced} for each in steps]
    return {"steps": planned, "labels": labels}


def _preview(old: Json, path: Path | None) -> Json:
    scripted = old.get("nonce") is not None
    stated = "broadcast worst_cost shortfall"
    own = f"{_SCRIPT} steps" if scripted else "salt? steps?"
    _only(old, "preview", f"{_SEAL} {_PREVIEW} {stated} contracts {own}")
    require_intact(old)
    steps = _listed(old, "steps")
    if any(step["events"] is None for step in steps):
        raise Refused(f"a step of the preview has no events; {_AGAIN}")
    contracts = _creations(old, scripted)
    if scripted:
        more: Json = {"changes": []} | _some(old, _SCRIPT)
    else:
        sent = [name for name, each in contracts.items() if each.step is not None]
        sent.sort(key=lambda name: contracts[name].step or 0)
        more = {"nonce": contracts[sent[0]].nonce if sent else 0, **_some(old, "salt")}
        if not steps:
            builds = {name: build_of(name, each, path) for name, each in contracts.items()}
            contracts = {name: _with_decimals(at, builds[name]) for name, at in contracts.items()}
            steps = [_creating(name, contracts[name], builds[name]) for name in sent]
    plan = Plan(**_some(old, _PREVIEW), **more, **_steps(steps, scripted), contracts=contracts)
    fields = plan.as_json() | _some(old, stated)
    return fields | {"digest": digest_of(fields)}


def _creations(old: Json, scripted: bool) -> dict[str, Creation]:
    """Outside a script, the contracts that have a nonce took one step each, in its order."""
    keys = f"{_CREATION} " + (
        "source_hash? step build? salt?" if scripted else "source_hash needs?"
    )
    stored = {name: _only(each, name[:80], keys) for name, each in old["contracts"].items()}
    if not (stored or scripted):
        raise _Malformed("contracts: it has none")
    nonces = sorted(each["nonce"] for each in stored.values() if each.get("nonce") is not None)
    found = {}
    for name, each in stored.items():
        step = nonces.index(each["nonce"]) if each.get("nonce") is not None else None
        unstated: Json = {"step": step, "nonce": None, "salt": old.get("salt"), "source_hash": None}
        found[name] = Creation(**unstated | {k: v for k, v in each.items() if k != "needs"})
    return found


def _with_decimals(creation: Creation, build: Build) -> Creation:
    """Version 2 showed a decimal argument as the integer that encodes it."""
    constructor = build.interface.constructor
    with suppress(DecodingError, OverflowError, UnicodeDecodeError):
        values = eth_abi.abi.decode(constructor.types, decode_hex(creation.encoded_arguments))
        if creation.arguments == constructor.shown(values, decimals=False):
            return creation.model_copy(update={"arguments": constructor.shown(values)})
    return creation


def _creating(name: str, creation: Creation, build: Build) -> Json:
    """The step that version 3 would have stored, but for a constructor that nothing simulated."""
    new = {
        "name": name,
        "address": creation.address,
        "code_hash": creation.runtime_hash or build.runtime_hash,
        "unknown_bytes": 0 if creation.runtime_hash else build.immutables_size,
    }
    return {
        "to": FACTORY if creation.salt else None,
        "data": (creation.salt or "0x") + build.init_code.hex() + creation.encoded_arguments[2:],
        "events": None if build.has_own_constructor else [],
        "creates": [new],
        **creation.model_dump(include={"gas", "gas_limit", "rollup_fees"}),
    }


def _release(old: Any, traced: bool = False) -> Plan:
    terms = "preview_digest chain_id sender block? fee_cap"
    steps = _steps(_listed(_only(old, "release", f"{terms} nonce? steps"), "steps"), traced)
    if not steps["steps"]:
        raise _Malformed("steps: it has none")
    plan = Plan(**_some(old, terms), nonce=old.get("nonce") or 0, **steps)
    return plan.made_by(plan.sender) if old.get("nonce") is None else plan


def _record(old: Json) -> Json:
    _only(old, "record", f"{_SEAL} {_EVIDENCE} review? prediction? release? chain_id? batch?")
    require_intact(old)
    evidence: Json = {"replaces": None, "proofs": None} | _some(old, _EVIDENCE)
    record = Record(plan=_plan_in(old), **evidence)
    if old["version"] < 3 and _was_judged_on_less(record):
        finding = finding_on(record.plan, record.mined, bool(record.replaces), Directory())
        record = record.model_copy(update={"verdict": finding.verdict})
    return record.as_json()


def _plan_in(record: Json) -> Plan:
    heads = [
        k for k in ("review", "prediction", "release", "chain_id") if record.get(k) is not None
    ]
    batch = [
        (_review if "format" in each else _prediction)(each) for each in _listed(record, "batch")
    ]
    match heads:
        case ["review"]:
            return Plan.joined([_review(record["review"]), *batch])
        case ["prediction"]:
            return Plan.joined([_prediction(record["prediction"]), *batch])
        case ["release"] if not batch:
            return _release(record["release"])
        case ["chain_id"] if not batch:
            return Plan(chain_id=record["chain_id"], sender=record["transaction"]["from"])
    raise _Malformed(
        "a record holds either a review or a prediction, with any batch, or else a release or a "
        "chain_id"
    )


def _was_judged_on_less(record: Record) -> bool:
    """Versions 1 and 2 knew nothing of Safes, of a chain's own logs, or of late reviews."""
    plan, mined = record.plan, record.mined
    execution = execution_of(plan, mined)
    chains_own = len(execution.logs) < len(mined.receipt.logs)
    return bool(plan.steps) and (execution.by_safe or chains_own or reviewed_later(plan, mined))


def _entry(old: Any, path: Path | None) -> Json:
    _only(old, "entries", "genesis? request flight review? release?")
    if old.get("review") is not None:
        plan = _review(old["review"])
    elif old.get("release") is not None:
        plan = _release(old["release"], traced=old["request"].split()[1:-2] == ["step"])
    else:
        plan = _plan_from_signed_bytes(old["request"], Flight.model_validate(old["flight"]), path)
    return _some(old, "genesis request flight") | {"plan": plan.as_json()}


def _plan_from_signed_bytes(request: str, flight: Flight, journal: Path | None) -> Plan:
    """Before version 3, a deployment's entry had only "deploy NAME DIGEST" and its signed bytes."""
    known: Json = {"sender": flight.sender, "preview_digest": request.rpartition(" ")[2]}
    signed = flight.signed or flight.newest
    sent = Unsigned.from_signed(decode_hex(signed)) if signed else None
    if sent is None or sent.step.init_code is None:  # nothing is left, or only its cancellation
        named = journal.name.partition("-")[0] if journal else ""
        return Plan(chain_id=sent.chain_id if sent else int(named), **known)
    step: Any = {**sent.step._asdict(), "gas": sent.gas_limit, "gas_limit": sent.gas_limit}
    labels: Json = {}
    if build := registry.by_init_code_hash(hash_of(sent.step.init_code)):
        address = sent.step.created_address(known["sender"], sent.nonce)
        step["creates"] = [{"address": address, "code_hash": build.runtime_hash}]
        _label(labels, str(address), build.name)
    terms: Json = {"chain_id": sent.chain_id, "nonce": sent.nonce, "fee_cap": sent.fee_cap}
    return Plan(**known, **terms, steps=[step], labels=labels)
