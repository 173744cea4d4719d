"""Whether a chain can create and run some contracts, and whether a sender can create them."""

from collections.abc import Sequence
from typing import Any

from shiftora.builds.build import Build
from shiftora.errors import Refused
from shiftora.evidence.creation import FACTORY, FACTORY_CODE
from shiftora.evidence.plan import Step
from shiftora.evidence.safe import require_unambiguous
from shiftora.rpc import calls
from shiftora.rpc.node import Call
from shiftora.rpc.snapshot import Snapshot

NO_PLAIN_CREATION = (
    "a Safe cannot make a plain creation: it can deploy only with --salt or, in a script, by "
    f"calling the CREATE2 factory at {FACTORY} with a salt and then the init code. Or deploy "
    "from a key, and hand the ownership to the Safe as the last step"
)

# Init code that runs one instruction on zeros and then returns one byte. A chain that lacks one
# of these may accept the deployment and then fail every call.
_RETURN_A_BYTE = bytes.fromhex("60016000f3")
_PROBES = {"PUSH0": "5f", "MCOPY": "6000600060005e", "TLOAD": "60005c"}
_OPCODES = {"london": [], "paris": [], "shanghai": ["PUSH0"]}
"""What code for each EVM before Cancun may use."""


def reads(builds: Sequence[Build], block: int) -> list[Call[Any]]:
    """What `require_chain_allows` asks a snapshot."""
    probes = (calls.read(None, code, block).optional() for code in _probes(builds).values())
    return [calls.code(FACTORY, block), *probes]


def require_chain_allows(
    snapshot: Snapshot, builds: Sequence[Build], steps: Sequence[Step]
) -> None:
    factory, *answers = snapshot.read(*reads(builds, snapshot.head.number))
    probes = zip(_probes(builds).items(), answers, strict=True)
    _require_opcodes(snapshot, dict(probe for probe, answer in probes if not answer))
    if any(step.to == FACTORY for step in steps) and factory != FACTORY_CODE:
        raise Refused(
            f"chain {snapshot.chain_id} has {'other' if factory else 'no'} code at {FACTORY}, "
            "where the standard CREATE2 factory should be, so a salt cannot be used on it"
        )
    if snapshot.is_contract and any(step.to is None for step in steps):
        raise Refused(f"{snapshot.account} is a contract, and {NO_PLAIN_CREATION}")
    if snapshot.is_contract:
        require_unambiguous(steps)


def _probes(builds: Sequence[Build]) -> dict[str, bytes]:
    versions = {build.settings.get("evm_version", "") for build in builds}
    return {
        opcode: bytes.fromhex(code) + _RETURN_A_BYTE
        for opcode, code in _PROBES.items()
        if any(opcode in _OPCODES.get(version, _PROBES) for version in versions)
    }


def _require_opcodes(snapshot: Snapshot, unanswered: dict[str, bytes]) -> None:
    """Some nodes refuse any `eth_call` with no recipient, yet estimate a creation."""

    def estimate(code: bytes) -> Call[int]:
        return calls.estimate(snapshot.account, Step(None, 0, code), None)

    answers = snapshot.node.batch(*(estimate(code).optional() for code in unanswered.values()))
    missing = [opcode for opcode, answer in zip(unanswered, answers, strict=True) if not answer]
    if missing:
        # If the node turns down even this, then its own reason is the true one.
        snapshot.node.ask(estimate(_RETURN_A_BYTE))
        raise Refused(
            f"chain {snapshot.chain_id} did not run the opcode {', '.join(missing)}; "
            "the contracts are compiled for a later EVM than it has"
        )
