"""Mistakes on the command line: each gets exit status 2 and its cause, and nothing is sent."""

import json

import pytest

from tests.support.cli import shiftora
from tests.support.forging import forge
from tests.support.network import WALLET

RESET = ("tiles", "reset", "--yes")


def assert_bad(net, run, named):
    assert (run.status, named in run.err, net.broadcasts) == (2, True, []), run.err


@pytest.mark.parametrize(
    ("flags", "named"),
    [
        ((), "no signer"),
        (("--sender", WALLET.address), "no signer"),
        (("--sender", WALLET.address.swapcase().replace("0X", "0x")), "fails its checksum"),
        (("--keystore", "puzzle.txt"), "not an encrypted JSON keystore"),
        (("--keystore", "k", "--account", "a"), "not both"),
        (("--max-fee", "cheap"), "amount in gwei"),
        (("--max-fee", "nan"), "amount in gwei"),
        (("--out", "."), "not a regular file"),
    ],
)
def test_bad_flag_is_named(net, flags, named):
    assert_bad(net, net.run(*RESET, *flags), named)


def test_missing_password_is_named(net):
    keystore = net.signer[:2]
    assert_bad(net, net.run(*RESET, *keystore, "--password-file", "none"), "the password file")


def test_damaged_keystore_is_named(net):
    net.signer[1].write_text(json.dumps({"version": 3, "crypto": {}}))
    assert_bad(net, net.run(*RESET, *net.signer), "damaged or of an unknown kind")


def test_node_without_a_manifest_asks_for_one(net):
    assert_bad(net, shiftora("history", "dev0", "--rpc", net.proxy.url), "pass --deployment")


@pytest.mark.parametrize(
    ("changes", "status", "named"),
    [
        ({"steps__0__move__game": "chess"}, 1, "no game 'chess'"),
        ({"steps__0__move__before__board": "111111111"}, 1, "not a tiles board"),
        ({"steps__0__data": "0x12345678"}, 1, "has no such write"),
        ({"steps__0__gas_limit": "plenty"}, 2, "steps.0.gas_limit"),
        ({"outflows": {"Sudoku": "1"}}, 2, "only a whole preview has outflows"),
    ],
)
def test_review_that_makes_no_sense_is_named(net, changes, status, named):
    run = net.write("submit", forge(net.review("tiles", "reset"), **changes))
    assert (run.status, named in run.err, net.broadcasts) == (status, True, []), run.err


@pytest.mark.parametrize(("command", "wrong"), [("submit", "preview.json"), ("verify", "odd.json")])
def test_missing_or_wrong_document_is_named(net, command, wrong):
    (net.folder / "odd.json").write_text("{}")
    assert_bad(net, net.run(command, "none.json"), "cannot read none.json")
    assert_bad(net, net.run(command, wrong), f"{wrong}: it is ")
