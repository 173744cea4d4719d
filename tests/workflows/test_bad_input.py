"""Mistakes on the command line: each gets exit status 2 and its cause, and nothing is sent."""

import json

import pytest

from tests.support.cli import shiftora
from tests.support.network import WALLET, edit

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
    ("changes", "named"),
    [
        ({"game": "chess"}, "no game 'chess'"),
        ({"before": {"round": 1, "moves": 0, "board": "111111111"}}, "not a tiles board"),
        ({"action": {"function": "__init__", "args": []}}, "has no write '__init__'"),
        ({"action": {"function": "slide", "args": ["0x07"]}}, "do not fit slide"),
    ],
)
def test_review_that_makes_no_sense_is_named(net, changes, named):
    review = net.review("tiles", "reset")
    edit(review, **changes)
    assert_bad(net, net.write("submit", review), named)


@pytest.mark.parametrize(
    ("command", "wrong"), [("submit", "preview.json"), ("verify", "review.json")]
)
def test_missing_or_wrong_document_is_named(net, command, wrong):
    net.review("tiles", "reset")
    assert_bad(net, net.run(command, "none.json"), "cannot read none.json")
    assert_bad(net, net.run(command, wrong), f"{wrong}: it is ")
