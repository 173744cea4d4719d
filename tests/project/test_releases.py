"""Each release still runs from the history, and what it writes is understood today."""

import json

import pytest

from tests.support.cli import shiftora
from tests.support.releases import RELEASES, Release


@pytest.mark.parametrize("commit", RELEASES)
def test_records_of_a_releases_rehearsal_verify(commit, tmp_path):
    run = Release(commit).run("rehearse", "--out", tmp_path)
    assert run.status == 0, run.err
    records = list(tmp_path.glob("record-*.json"))
    assert {json.loads(record.read_text())["version"] for record in records} <= {1, 2, 3}
    assert {shiftora("verify", record).status for record in records} == {0}


def test_a_release_runs_its_own_code():
    listed = [Release(commit).run("--help").out for commit in RELEASES]
    assert [" speed-up " in commands for commands in listed] == [False, True, True]
