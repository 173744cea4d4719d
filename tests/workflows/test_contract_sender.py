"""A Safe sends, but whoever executes for it is `tx.origin`."""

import shutil

import pytest

from shiftora.evidence.creation import created_address
from shiftora.workflows.predict.simulators import trace
from shiftora.workflows.predict.simulators.scenario import NEXT, SOON, Scenario
from tests.support.deploying import Previewed
from tests.support.network import OTHER
from tests.support.safe import Safe
from tests.support.simulating import SIMULATED, call, snapshot_of, workshop

WORKSHOP = created_address(OTHER.address, 0)


@pytest.fixture
def safe(bare):
    bare.send(OTHER, data=workshop().data)
    return Safe(bare).address


@pytest.mark.parametrize("is_safe", [True, False], ids=["a Safe", "another contract"])
@pytest.mark.parametrize("simulator", ["with_anvil", "without_anvil"])
def test_origin_moves_while_the_sender_calls_pays_and_answers(
    bare, safe, simulator, is_safe, request
):
    request.getfixturevalue(simulator)
    if not is_safe:
        bare.set_code(safe, "0x600260005260206000f3")  # it answers 2 to anything
        bare.mine()
    steps = [
        call(WORKSHOP, "tell_origin()"),
        call(WORKSHOP, "note(uint256,uint256)", 1, 1, value=6),
        call(WORKSHOP, "call_back()"),
        call(WORKSHOP, "spawn_and_fail()"),
    ]
    scenarios = [Scenario(steps, [1_000_000] * 4, timing) for timing in (NEXT, SOON)]
    found = trace(snapshot_of(bare.proxy.url, safe), scenarios)
    origins = {safe.lower()}
    for told, paid, answered, failed in found:
        (log,) = told.logs
        origins.add(f"0x{log.data[12:32].hex()}")
        assert f"0x{log.data[44:].hex()}" == safe.lower()
        assert (int.from_bytes(paid.returned), int.from_bytes(answered.returned)) == (6, 2)
        assert b"undone" in failed.failure.data
    assert len(origins) == 3


def test_immutable_that_holds_the_origin_is_left_open(bare, safe):
    shutil.copytree(SIMULATED, "contracts")
    salted = "Stamped", "--salt", "0x" + "01" * 32
    hashes = [
        Previewed(bare, *salted, sender=sender).fields["contracts"]["Stamped"]["runtime_hash"]
        for sender in (safe, OTHER.address)
    ]
    assert [each is None for each in hashes] == [True, False]
