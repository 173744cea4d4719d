"""The checks `code` and `origin`: what stands at an address, and which init code put it there.

A constructor can log anything, write any storage, and then return genuine runtime code. So the
code at an address says little about its logs and its state until its init code is known too.
"""

import re

from eth_utils.hexadecimal import decode_hex

from shiftora.builds.build import Build
from shiftora.builds.registry import current_builds
from shiftora.errors import Refused
from shiftora.evidence.checks import (
    PASSED,
    RECORDS_WORD,
    Check,
    Checks,
    failed,
    gravest,
    merged,
    not_checked,
)
from shiftora.evidence.creation import create2_address
from shiftora.evidence.directory import Directory
from shiftora.evidence.document import hash_of
from shiftora.evidence.effects import NewContract
from shiftora.evidence.facts import ContractOnChain, Facts, KnownContract, Mined, Origin
from shiftora.evidence.judge.execution import execution_of
from shiftora.evidence.plan import Plan
from shiftora.evidence.safe import is_multi_send, is_official

_INTEGRITY_HASH = re.compile(rb"(?<=^\x85\x58\x20).{32}", re.DOTALL)
"""Vyper's metadata is a CBOR list that opens with a hash of the sources, comments included."""
_OTHER_CODE = not_checked("the code is not the build's")


def code_and_origin(plan: Plan, facts: Facts, directory: Directory, created: bool) -> Checks:
    """For each contract that the plan calls and, if they were `created`, each that it creates."""
    each = []
    for planned in plan.steps:
        if planned.to and not (planned.is_creation or facts.rechecked):
            if planned.to in facts.known:
                each.append(_called(planned.to, facts))
            elif planned.runtime_hash:
                same = _called_by_address(planned.to, planned.runtime_hash, facts)
                each.append({"same_code": same})
        for new in planned.creates if created else ():
            checks = _created(new, directory.name(new.address), plan, facts)
            # A preview is held to its builds when it is opened.
            known = facts.known.get(new.address)
            built = (known and known.builds) or (facts.rechecked and plan.preview_digest)
            each.append(checks if built else {"same_code": gravest(checks.values())})
    return merged(each)


def multi_send(address: str, facts: Facts) -> Check:
    """A delegate call to an empty address succeeds, and a MultiSend may be put there afterwards."""
    if (found := facts.contracts.get(address)) is None:
        return not_checked(facts.missing)
    code = found.code if found.code_before is None else found.code_before
    if not is_multi_send(address, code):
        return failed(
            f"the Safe made a delegate call to {address}, whose code is not a MultiSend's"
        )
    if found.code_before is None and not is_official(address):
        return not_checked(
            f"the node no longer shows what code was at {address}; an archive node can"
        )
    return PASSED


def _called(address: str, facts: Facts) -> Checks:
    if (found := facts.contracts.get(address)) is None:
        return dict.fromkeys(("code", "origin"), not_checked(facts.missing))
    checks = check_contract(facts.known[address], found)
    later = found.origin and found.origin.position > facts.mined.position
    if later and checks["origin"].status == "passed":
        # A factory that destroys itself can use an address twice, with other code each time.
        checks["origin"] = failed(f"{address} was created after this transaction")
    return checks


def _called_by_address(address: str, runtime_hash: str, facts: Facts) -> Check:
    """With no build, all that can be shown is that the code is still what was reviewed."""
    if (found := facts.contracts.get(address)) is None:
        return not_checked(facts.missing)
    if hash_of(found.code) == runtime_hash:
        return PASSED
    return failed(f"the code at {address} is not the code that was reviewed")


def _created(new: NewContract, name: str, plan: Plan, facts: Facts) -> Checks:
    if (found := facts.contracts.get(new.address)) is None:
        return dict.fromkeys(("code", "origin"), not_checked(facts.missing))
    return {"code": check_new_code(new, name, found), "origin": _made_here(new, name, plan, facts)}


def check_new_code(new: NewContract, name: str, found: ContractOnChain) -> Check:
    if not new.has_code(found.code):
        return failed(code_fault(name, new.code_hash, new.address, found.code))
    return failed(found.fault) if found.fault else PASSED


def shows_its_creations(plan: Plan, mined: Mined) -> bool:
    """Whether the steps were made directly, so that the transaction's success is theirs."""
    execution, sent = execution_of(plan, mined), mined.transaction
    calls = [(sent.to, sent.value, sent.data)] if execution.calls is None else execution.calls
    return not execution.fault and all(each.step in calls for each in plan.steps)


def _made_here(new: NewContract, name: str, plan: Plan, facts: Facts) -> Check:
    """A smart account can succeed even though the creation inside it failed."""
    if shows_its_creations(plan, facts.mined):
        return PASSED
    origin = facts.contracts[new.address].origin
    if origin is None or origin.transaction is None:
        return not_checked(f"the node does not show what created {new.address}")
    if origin.transaction.hash == facts.mined.transaction.hash:
        return PASSED
    return failed(f"{name} was created by another transaction, {origin.transaction.hash}")


def check_contract(known: KnownContract, found: ContractOnChain) -> Checks:
    name, address, runtime_hash, builds, _ = known
    if fault := impostor(known):
        return {"code": failed(fault), "origin": _OTHER_CODE}
    if hash_of(found.code) != runtime_hash:
        fault = code_fault(name, runtime_hash, address, found.code)
        return {"code": failed(fault), "origin": _OTHER_CODE}
    if not builds:
        return dict.fromkeys(("code", "origin"), not_checked(unknown_build(name, runtime_hash)))
    if not builds[0].is_running(found.code):
        fault = f"the code at {address} is not the build of {name}"
        return {"code": failed(fault), "origin": _OTHER_CODE}
    return {"code": PASSED, "origin": check_origin(known, found.origin)}


def impostor(known: KnownContract) -> str | None:
    """Other code under a packaged name is what a false manifest would look like."""
    if known.builds or not known.entry or known.entry.build_hash:
        return None
    named = known.name in current_builds()
    return not_packaged("the manifest", known.runtime_hash, known.name) if named else None


def require_code(name: str, runtime_hash: str, address: str, code: bytes) -> None:
    if hash_of(code) != runtime_hash:
        raise Refused(code_fault(name, runtime_hash, address, code))


def code_fault(name: str, runtime_hash: str, address: str, code: bytes) -> str:
    if not code:
        return f"there is no code at {address}, where {name} should be"
    return f"the code at {address} is not {name}: its hash is {hash_of(code)}, not {runtime_hash}"


def not_packaged(source: str, runtime_hash: str, contract: str) -> str:
    return (
        f"{source} names code with hash {runtime_hash}, which is not the packaged {contract} "
        "in any of its builds; a later Shiftora may know it"
    )


def unknown_build(name: str, runtime_hash: str) -> str:
    return (
        f"the build of {name} is unknown (code hash {runtime_hash}); a later Shiftora may have "
        "it, and a build of your own is found beside the manifest that --deployment names"
    )


def proved_by_salt(known: KnownContract) -> bool:
    """Whether the manifest's salt gives this address, which then proves the init code alone."""
    entry = known.entry
    if entry is None or entry.salt is None:
        return False
    salt, arguments = decode_hex(entry.salt), decode_hex(entry.encoded_arguments)
    builds = (each for each in known.builds if entry.init_code_hash in (None, each.init_code_hash))
    return any(create2_address(salt, b.init_code + arguments) == known.address for b in builds)


def check_origin(known: KnownContract, origin: Origin | None) -> Check:
    address, entry = known.address, known.entry
    if proved_by_salt(known):
        return PASSED
    arguments = decode_hex(entry.encoded_arguments) if entry else b""
    other = failed(
        f"{address} was not created by the init code of {known.name}, so other code may have "
        "written its storage and its logs"
    )
    if origin and (new := origin.recorded):
        agrees = any(new.may_come_from(build.init_code + arguments) for build in known.builds)
        return RECORDS_WORD if agrees else other
    if origin is None or origin.init_code is None:
        remedy = "an archive node" if entry else "an archive node, or --deployment,"
        return not_checked(f"the node does not show what created {address}; {remedy} may")
    code = origin.init_code.removesuffix(arguments)
    named = {hash_of(code), *(build.init_code_hash for build in known.builds)}
    if (
        origin.init_code.endswith(arguments)
        and (entry is None or entry.init_code_hash in (None, *named))
        and any(is_init_code_of(build, code) for build in known.builds)
    ):
        return PASSED
    return other


def is_init_code_of(build: Build, init_code: bytes) -> bool:
    """Exactly the build's, or the same but for metadata that cannot be run or read."""
    size = len(build.runtime_code).to_bytes(2, "big").hex()
    # This constructor refuses ether, copies the runtime code and returns it. Its one jump has a
    # fixed target inside itself, and both of its paths end there, so what follows is inert.
    constructor = f"346100165761{size}61001a6100003961{size}610000f35b5f80fd"
    program = bytes.fromhex(constructor) + build.runtime_code
    if not (build.init_code.startswith(program) and init_code.startswith(program)):
        return init_code == build.init_code
    ours, theirs = (
        _INTEGRITY_HASH.sub(b"", code.removeprefix(program))
        for code in (build.init_code, init_code)
    )
    return theirs in (ours, b"")
