"""Why a simulated step failed, in words."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import pairwise

from eth_utils.hexadecimal import encode_hex

from shiftora.builds.abi import AbiFunction
from shiftora.builds.build import Build
from shiftora.builds.compiler import NoCompiler
from shiftora.builds.reverts import built_in_reason
from shiftora.builds.source_map import RevertSite, revert_site
from shiftora.builds.values import call_text, value_text
from shiftora.errors import Refused, ShiftoraError
from shiftora.evidence.creation import FACTORY_CODE
from shiftora.evidence.plan import Step
from shiftora.rpc.chain_rules import gas_bound, most_gas
from shiftora.rpc.snapshot import Snapshot
from shiftora.workflows.predict.simulators import batch
from shiftora.workflows.predict.simulators.scenario import Failure, Run, Scenario, Trail

_COMMON_ERRORS = """
    ERC20InsufficientBalance(address,uint256,uint256) ERC20InvalidSender(address)
    ERC20InsufficientAllowance(address,uint256,uint256) ERC20InvalidReceiver(address)
    ERC20InvalidApprover(address) ERC20InvalidSpender(address) ERC721NonexistentToken(uint256)
    ERC721InsufficientApproval(address,uint256) ERC721IncorrectOwner(address,uint256,address)
    OwnableUnauthorizedAccount(address) AccessControlUnauthorizedAccount(address,bytes32)
    EnforcedPause() ReentrancyGuardReentrantCall()
"""
"""ERC-6093's and OpenZeppelin's, for contracts whose ABI is not at hand."""
_METHOD_ID = re.compile(r"""method_id\(\s*["'](\w+\(.*?\))["']""")
"""Vyper 0.4 declares no errors, so a contract spells one out for `raw_revert`."""
_SHOWN_BYTES = 132


class StepFails(Refused):
    earlier: Sequence[Run] = ()
    """Those of the steps before it."""

    def __init__(
        self, index: int, failure: Failure, reason: str | None = None, only_in_batch: bool = False
    ) -> None:
        self.index, self.failure, self.reason = index, failure, reason or reason_of(failure)
        self._is_explained, self._only_in_batch = reason is not None, only_in_batch
        advice = (
            "; it fails only in one transaction with the steps before it, so split the batch "
            f"before step {index + 1}"
        )
        message = f"the call would revert: {self.reason}" + advice * only_in_batch
        super().__init__(message, reason=self.reason)

    def explained(
        self, snapshot: Snapshot, steps: Sequence[Step], builds: Sequence[Build]
    ) -> "StepFails":
        """With what these builds can add: a custom error, or the line that reverts."""
        if self._is_explained:
            return self
        failure = self.failure
        if not failure.data and (again := run_again(snapshot, steps[: self.index + 1])):
            failure = failure._replace(trails=again.trails, out_of_gas=again.out_of_gas)
            for outer, inner in pairwise(again.trails):
                if outer.code == FACTORY_CODE:  # it passes no reason on
                    failure = failure._replace(data=inner.data)
        reason = too_much_gas(snapshot) if failure.out_of_gas else reason_of(failure, builds)
        return StepFails(self.index, failure, reason, self._only_in_batch)


def too_much_gas(snapshot: Snapshot) -> str:
    return f"it needs more than {gas_bound(snapshot)}"


def run_again(snapshot: Snapshot, steps: Sequence[Step]) -> Failure | None:
    """How the last step fails in py-evm, if it does."""
    from shiftora.workflows.predict.simulators import local  # loading an EVM takes a second

    with suppress(ShiftoraError), local.tracer(snapshot) as trace:
        scenario = Scenario(steps, [most_gas(snapshot)] * len(steps), with_trails=True)
        if batch.is_batch(snapshot, scenario):
            scenario = batch.by_stand_in(snapshot, scenario, steps)
        runs = trace(scenario)
        return runs[-1].failure if len(runs) == len(scenario.steps) else None
    return None


def reason_of(failure: Failure, builds: Sequence[Build] = ()) -> str:
    data = failure.data
    if reason := built_in_reason(data):
        return reason
    if data and reason is None:
        unknown = encode_hex(data[:_SHOWN_BYTES]) + "…" * (len(data) > _SHOWN_BYTES)
        return _custom_error(data, builds) or f"an unknown error, {unknown}"
    hint = ""
    try:
        if site := _site(failure.trails, builds):
            return site
    except (NoCompiler, Refused) as error:
        hint = f"; its source would show why, but {error}"
    return f"it gives no reason ({failure.said}){hint}"


def _custom_error(data: bytes, builds: Sequence[Build]) -> str | None:
    for error in _errors(builds):
        if (values := error.arguments(data)) is not None:
            shown = error.shown(values)
            if error.names_anything:
                return call_text(error.name, shown)
            return f"{error.name}({', '.join(map(value_text, shown.values()))})"
    return None


def _errors(builds: Sequence[Build]) -> Iterator[AbiFunction]:
    """Any build's will do, as a selector proves the name and the types."""
    yield from (error for build in builds for error in build.interface.errors)
    sources = "\n".join(text for build in builds for text in build.sources.values())
    signatures = [*_METHOD_ID.findall(sources), *_COMMON_ERRORS.split()]
    yield from filter(None, map(AbiFunction.from_signature, signatures))


def _site(trails: Sequence[Trail], builds: Sequence[Build]) -> str | None:
    """The innermost known contract whose failure the others only passed on."""
    found: RevertSite | None = None
    for code, counters, _ in trails:
        running = next((each for each in builds if each.is_running(code)), None)
        if build := running or next((b for b in builds if code.startswith(b.init_code)), None):
            site = revert_site(build, counters, creating=not running)
            if not site.place:  # it failed before any line of its own, so its caller's is shown
                site = (found or site)._replace(cause=site.cause, dev_comment=None)
            found = site
            if not found.passes_on_a_failure:
                break
    return str(found) if found else None
