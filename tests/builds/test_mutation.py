"""The mutation runner, with a judge that only looks at the scratch copy."""

import pytest

from tests.checks import mutation
from tests.checks.mutation import ROOT, Outcome, Source

PATH = "contracts/modules/sudoku_board.vy"
LENGTH = 'assert len(puzzle) == CELLS, "sudoku: bad length"'


@pytest.fixture
def mutants():
    source = Source(PATH)
    return [
        *source.removals(lambda text: text == LENGTH),
        *(m for m in source.swaps({"not": [""]}) if "no empty cell" in m.name),
    ]


def misses_only_the_length(scratch, mutant):
    assert (ROOT / PATH).read_text() != (mutant and mutant.text)
    return (
        Outcome.KILLED
        if "assert  self._is_full" in (scratch / PATH).read_text()
        else Outcome.SURVIVED
    )


def test_a_survivor_fails_the_run_and_is_named(mutants, capsys):
    assert not mutation.run(mutants, misses_only_the_length, {})
    report = capsys.readouterr().out
    assert "2 mutants: 1 killed, 1 survived" in report
    assert f"sudoku_board.vy: without {LENGTH}" in report


def test_only_a_mutant_that_survives_may_be_listed_as_equivalent(mutants):
    survivor, killed = (mutant.name for mutant in mutants)
    assert mutation.run(mutants, misses_only_the_length, {survivor: "a reason"})
    assert not mutation.run(mutants, misses_only_the_length, {survivor: "a reason", killed: "one"})


def test_tests_that_fail_without_a_mutant_kill_nothing(mutants):
    assert not mutation.run(mutants, lambda scratch, mutant: Outcome.KILLED, {})
