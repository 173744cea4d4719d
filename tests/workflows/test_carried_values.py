"""Which arguments count as carried over from an earlier step's run on the script's fork."""

import pytest

from shiftora.errors import Refused
from shiftora.evidence.effects import BlockTime, Slot
from shiftora.evidence.facts import Log
from shiftora.evidence.plan import Step
from shiftora.rpc.traces import Frame
from shiftora.workflows.predict.recording import Recording
from shiftora.workflows.predict.simulation import Observation
from shiftora.workflows.predict.simulators.scenario import Run
from tests.support.network import OTHER, WALLET
from tests.support.simulating import call

AT, NOW = OTHER.address, 1_798_564_321
NOTHING = Run(BlockTime(0, 0), [], b"", 0)


def word(number):
    return number.to_bytes(32)


def logged(number):
    return NOTHING._replace(logs=[Log(AT, (word(1),), word(number))])


def returned(number):
    return NOTHING._replace(returned=word(number))


def packed(number):
    return NOTHING._replace(storage={Slot(AT, 0): (0, number << 160 | int(AT, 16))})


def immutable(number):
    code = b"\x7f" + word(number) + b"\x00"
    return NOTHING._replace(frames=[Frame("CREATE", WALLET.address, AT, 0, b"", code, 0)])


def check(gives, on_fork, simulated, later, first=call(AT, "open()")):  # noqa: B008 (a tuple)
    steps = [first, call(AT, "other()"), later]
    now, *others = map(gives, simulated)
    observed = [Observation(first, now, others)]
    observed += [Observation(step, NOTHING, [NOTHING]) for step in steps[1:]]
    seen = [[gives(on_fork)], [NOTHING], [NOTHING]]
    Recording(steps, seen=seen).require_no_carried_value(observed)


@pytest.mark.parametrize("gives", [logged, returned, packed, immutable])
@pytest.mark.parametrize(
    "later", [call(AT, "use(uint256)", NOW), Step(AT, NOW, b""), Step(None, 0, b"\x60" + word(NOW))]
)
def test_moving_value_is_refused_even_if_the_next_block_happens_to_give_it(gives, later):
    with pytest.raises(Refused, match=f"step 3 uses a value of step 1 .*: {NOW} is"):
        check(gives, NOW, [NOW, NOW + 3, NOW + 700_000], later)


def test_moving_value_inside_a_nested_call_is_refused():
    nested = call(AT, "execute(bytes)", call(AT, "use(uint256)", NOW).data)
    with pytest.raises(Refused, match="step 3 uses a value of step 1"):
        check(logged, NOW, [NOW + 12, NOW + 15], nested)


@pytest.mark.parametrize("gives", [logged, packed, immutable])
@pytest.mark.parametrize(
    ("value", "simulated"), [(NOW, [NOW, NOW]), (7, [8, 9]), (10**18, [10**18, 10**18 + 5])]
)
def test_steady_small_or_round_value_may_be_used(gives, value, simulated):
    assert check(gives, value, simulated, call(AT, "use(uint256)", value)) is None


def test_steady_field_beside_a_moving_one_may_be_used():
    later = call(WALLET.address, "use(address)", AT)
    assert check(packed, NOW, [NOW + 1, NOW + 2], later, call(WALLET.address, "open()")) is None


def test_value_that_the_script_already_had_is_not_carried():
    use = call(AT, "use(uint256)", NOW)
    assert check(logged, NOW, [NOW + 12, NOW + 15], use, first=use) is None
