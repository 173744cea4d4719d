"""One request makes one transaction and gets one answer, whatever else fails."""

import json

import pytest

from tests.support.cli import shiftora
from tests.support.network import WALLET


@pytest.fixture
def journal(playing, home):
    return home / "journal" / f"31337-{WALLET.address}.json"


def test_undo_whose_verdict_met_a_closed_pipe_is_not_made_twice(net):
    for command in (("start", net.puzzle), ("place", "r1c2=1"), ("place", "R1C4", 5)):
        assert net.write("sudoku", *command).status == 0
    nonce = net.nonce()
    with net.spawn("sudoku", "undo", "--yes") as process:
        process.stdout.close()
        assert "Traceback" not in process.stderr.read()
    assert (process.returncode, net.nonce()) == (1, nonce + 1)
    assert (net.write("sudoku", "undo").json["verdict"], net.nonce()) == ("matched", nonce + 1)
    assert net.run("history", WALLET.address).json["sudoku"] == {"position": 1, "placements": 2}


def test_records_folder_that_cannot_be_written_does_not_hide_the_verdict(playing, home):
    (home / "records").write_text("in the way")
    run = playing.write("tiles", "slide", 7, "--out", "record.json")
    assert (run.status, run.json["verdict"], run.json["record"]) == (0, "matched", "record.json")
    assert "The record was not kept" in run.err


def test_journal_that_cannot_be_cleared_does_not_hide_the_verdict(playing, journal):
    def send(_, forward):
        journal.unlink()
        journal.mkdir()
        return forward()

    playing.proxy.on("eth_sendRawTransaction", send)
    run = playing.write("tiles", "slide", 7)
    assert (run.status, run.json["verdict"], "still lists" in run.err) == (0, "matched", True)


def test_foreign_lock_file_is_named(playing, journal):
    journal.with_suffix(".lock").unlink(missing_ok=True)
    journal.with_suffix(".lock").mkdir()
    run = playing.write("tiles", "slide", 7)
    assert (run.status, playing.broadcasts) == (2, [])
    assert f"cannot use the journal's lock, {journal.with_suffix('.lock')}" in run.err


@pytest.mark.parametrize("kept", [0, 40])
def test_truncated_journal_is_named_and_kept(playing, journal, kept):
    content = journal.read_text()[:kept]
    journal.write_text(content)
    run = playing.write("tiles", "slide", 7)
    assert (run.status, playing.broadcasts, journal.read_text()) == (2, [], content)
    assert f"the journal {journal} is damaged" in run.err
    assert "--out" not in run.err


def test_journal_of_a_later_release_is_not_called_damaged(playing, journal):
    journal.write_text(json.dumps(json.loads(journal.read_text()) | {"version": 9}))
    said = playing.write("tiles", "slide", 7).err
    assert ("upgrade Shiftora" in said, "delete" in said) == (True, False)


@pytest.mark.parametrize("command", [("tiles", "reset", "x"), ("tiles", "show", "--x"), ("--x",)])
def test_escape_code_in_a_surplus_argument_stays_text(command):
    run = shiftora(*command[:-1], command[-1] + "\x1b]0;title\x07")
    assert (run.status, "\x1b" in run.err, "\\x1b]0;title" in run.err) == (2, False, True)


def test_verbose_shows_methods_and_times_but_no_url(playing):
    secret = f"{playing.proxy.url}/v3/sesame"
    flags = ("--sender", WALLET.address, "--rpc", secret, "--deployment", playing.manifest)
    for command in (("--verbose", "tiles", "show"), ("tiles", "show", "--verbose")):
        said = shiftora(*command, *flags).err
        assert (" ms  eth_getCode, eth_call" in said, "sesame" in said) == (True, False)
    assert shiftora("tiles", "show", *flags).err == ""
