"""The same commands on a deployment of each Sudoku build: the same game, by other writes."""

import pytest

from shiftora.builds import registry
from shiftora.games.sudoku.rules import pack_placements
from tests.support.cli import shiftora
from tests.support.network import PUZZLE, SOLUTION, WALLET, network

BUILDS = {build.number: build for build in registry.packaged() if build.name == "Sudoku"}


@pytest.fixture(params=[1, 2], ids="build {}".format)
def number(request):
    return request.param


@pytest.fixture
def net(number, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with network(tmp_path) as net:
        with monkeypatch.context() as then:
            then.setitem(registry.current_builds(), "Sudoku", BUILDS[number])
            then.setattr(registry, "require_fresh", lambda name: None)
            net.deploy()
        yield net


def play(net, *command):
    """The function that a command calls, and the position that it leaves."""
    run = net.write("sudoku", *command)
    assert (run.status, run.json["verdict"]) == (0, "matched"), run.err
    calldata = bytes.fromhex(
        net.rpc("eth_getTransactionByHash", run.json["transaction_hash"])["input"][2:]
    )
    (function,) = (f.name for f in BUILDS[2].interface.functions if f.arguments(calldata))
    history = net.run("history", WALLET.address).json
    assert history["consistent"]
    return function, history["sudoku"]["position"]


def test_a_game_takes_the_cheapest_writes_that_its_build_has(net, number):
    start, restart, add, jump = {
        1: ("init_game", "reset", "place_many", "replay"),
        2: ("start", "start", "set_board", "set_board"),
    }[number]
    typed = "1 2 1\n1 4 5\n1 8 2\n1 9 6\n2 1 7\n"
    begun = shiftora("sudoku", "practice", net.puzzle, "--no-deductions", "--json", stdin=typed)
    solved = shiftora("sudoku", "practice", net.puzzle, "--json", stdin="")

    assert play(net, "start", net.puzzle) == (start, 0)
    assert play(net, "commit", begun.json["id"]) == (add, 5)
    assert play(net, "undo") == (jump, 4)
    assert play(net, "undo") == ("replay", 3)
    assert play(net, "goto", 5) == (jump, 5)
    assert play(net, "place", 2, 3, 3) == ("place", 6)
    assert play(net, "commit", solved.json["id"]) == (add, PUZZLE.count("0"))
    assert net.run("sudoku", "show", "--sender", WALLET.address).json["board"] == SOLUTION
    assert play(net, "start", net.puzzle) == (restart, 0)


def test_a_history_too_long_for_a_batch_is_still_walked(net, number):
    jump = {1: "replay", 2: "set_board"}[number]
    net.call("sudoku", "init_game", [0] * 81)
    for moves in (0, 250):
        net.call("sudoku", "place_many", pack_placements([(0, 1)] * 250), 1, moves)
    assert play(net, "undo") == (jump, 499)
    # The first build's padding cannot tell apart equal boards that lie 176 placements apart.
    assert play(net, "goto", 260) == (jump, {1: 436, 2: 260}[number])
