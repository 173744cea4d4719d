"""`shiftora serve` as a process of its own, and shorthand for its routes."""

import json
import re
import subprocess
import sys
from contextlib import contextmanager

import httpx

# Singles place some of its digits, and then stall.
HARD = "4.....8.5.3..........7......2.....6.....8.4......1.......6.3.7.5..2.....1.4......"
# Singles finish it.
EASY = "003020600900305001001806400008102900700000008006708200002609500800203009005010300"
SOLUTION = "483921657967345821251876493548132976729564138136798245372689514814253769695417382"


def solution_move(cell):
    return cell // 9 + 1, cell % 9 + 1, int(SOLUTION[cell])


class Api(httpx.Client):
    def new(self, **body):
        """The path of a new game."""
        response = self.post("/games", json=body)
        assert response.status_code == 201, response.text
        return response.headers["location"]

    def move(self, game, row, column, digit):
        return self.put(f"{game}/cells/{row}/{column}", json={"digit": digit})

    def play(self, game, moves):
        """The game after moves that must all be accepted."""
        for move in moves:
            answer = self.move(game, *move).json()
            assert answer.pop("outcome") == "Accepted"
        return answer

    def goto(self, game, position):
        return self.put(f"{game}/position", json={"position": position})


def moves_of(game):
    return [(move["row"], move["column"], move["digit"]) for move in game["moves"]]


def grid_of(game):
    return "".join(str(cell["digit"] or 0) for cell in game["cells"])


def steps_of(response):
    return (json.loads(line.removeprefix("data: ")) for line in response.iter_lines() if line)


def assert_problem(response, status, words=""):
    assert response.status_code == status, response.text
    assert response.headers["content-type"] == "application/problem+json"
    assert response.json()["status"] == status
    assert words in response.json()["detail"], response.json()["detail"]


@contextmanager
def serving(data, *flags):
    """Yield a client. Its `process` is the server, whose standard error is the test's."""
    command = [sys.executable, "-m", "shiftora", "serve", "--port", "0", "--data", data, *flags]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            urls = (re.search(r"http://127\.0\.0\.1:\d+", line) for line in process.stdout)
            url = next(filter(None, urls), None)
            assert url, "the server stopped before it listened"
            with Api(base_url=url[0], timeout=60, trust_env=False) as client:
                client.process = process
                yield client
        finally:
            process.kill()
