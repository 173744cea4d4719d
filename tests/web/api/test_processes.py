"""Servers that are killed, stopped, or not alone."""

import itertools
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import httpx

from tests.support.cli import shiftora
from tests.web.api.serving import SOLUTION, grid_of, moves_of, serving, solution_move, steps_of

MOVES = [solution_move(cell) for cell in range(81)]


def test_a_killed_server_keeps_every_acknowledged_move(home):
    count, enough = itertools.count(), threading.Event()

    def play(game):
        acknowledged = 0
        with suppress(httpx.TransportError):
            for move in MOVES:
                acknowledged = api.move(game, *move).json()["position"]
                if next(count) == 60:
                    enough.set()
        return acknowledged

    with serving(home) as api, ThreadPoolExecutor(4) as pool:
        games = [api.new(deductions=False) for _ in range(4)]
        playing = pool.map(play, games)
        assert enough.wait(60)
        api.process.kill()
        acknowledged = list(playing)

    assert 60 < sum(acknowledged) < 4 * 81
    with serving(home) as api:
        for game, least in zip(games, acknowledged, strict=True):
            assert moves_of(api.get(game).json()) in (MOVES[:least], MOVES[: least + 1])


def test_a_server_and_a_terminal_in_one_game_lose_nothing(home):
    with serving(home) as api:
        game = api.new(deductions=False)
        command = [sys.executable, "-m", "shiftora", "sudoku", "practice", "--resume", game[7:]]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        with subprocess.Popen(command, **pipes) as terminal:
            terminal.stdout.readline()
            for ours, theirs in zip(MOVES[:40], MOVES[40:], strict=False):
                print(*theirs, file=terminal.stdin, flush=True)
                api.play(game, [ours])
            shown, _ = terminal.communicate()
        final = api.play(game, MOVES[80:])

    assert shown.count("Placed") == 40
    assert sorted(moves_of(final)) == MOVES
    assert grid_of(final) == SOLUTION


def test_an_interrupt_ends_open_streams_and_stops_quietly(home, capfd):
    with serving(home) as api, api.stream("GET", f"{api.new()}/steps") as response:
        steps = steps_of(response)
        next(steps)
        api.process.send_signal(signal.SIGINT)

        assert [step["kind"] for step in steps] == ["Settled"]
        assert api.process.wait(60) == 0
    assert "Traceback" not in capfd.readouterr().err


def test_a_port_in_use_is_bad_input(api):
    run = shiftora("serve", "--port", api.base_url.port)

    assert run.status == 2
    assert "choose another --port" in run.err
