"""`shiftora send`: writes to contracts that only the node can predict."""

import json

import pytest
from eth_utils import keccak

from tests.support.cli import shiftora
from tests.support.forging import forge
from tests.support.network import OTHER, WALLET
from tests.support.project import CONTRACTS
from tests.support.proxy import error
from tests.support.signing import signed_by_cast

ADD = ("send", "Counter", "add", 2)


def deploy(net, name, *args):
    preview = net.folder / "preview.json"
    flags = ("--args", json.dumps({name: args}), "--sender", WALLET.address, "--out", preview)
    digest = net.run("preview", CONTRACTS / f"{name}.vy", *flags).json["digest"]
    run = net.run("deploy", preview, "--authorize", digest, "--out", net.manifest, *net.signer)
    assert run.status == 0, run.err
    net.proxy.requests.clear()
    net.contract = run.json["contracts"][name]["address"]
    return net


@pytest.fixture
def counter(bare):
    return deploy(bare, "Counter", 5)


@pytest.fixture
def notes(bare):
    return deploy(bare, "Notes")


def call_as_other(net, signature, *numbers):
    data = keccak(text=signature)[:4] + b"".join(number.to_bytes(32) for number in numbers)
    net.send(OTHER, to=net.contract, data=data)


def test_review_and_json_say_whose_word_the_prediction_is(counter):
    run = counter.write(*ADD)
    assert (run.status, run.json["verdict"], run.json["predicted_by"]) == (
        0,
        "matched",
        "simulation",
    )
    assert f'Counted(by="{WALLET.address}", count=7) from Counter' in run.err
    record = run.json["record"]
    for text in (run.err, run.out, run.json["caveat"]):
        assert "the node's own word" in text
    assert counter.run("verify", record, "--strict").status == 0


def test_game_is_predicted_by_its_rules(net):
    assert net.write("send", "ShiftoraTiles", "reset").json["predicted_by"] == "rules"
    assert "tiles: not adjacent" in net.write("send", "ShiftoraTiles", "slide", 0, 1, 0).err
    assert net.write("send", "Sudoku", "init_game", str([0] * 81)).json["verdict"] == "matched"


def test_changed_outcome_sends_nothing(counter):
    review = counter.review(*ADD)
    call_as_other(counter, "add(uint256)", 10)
    run = counter.write("submit", review)
    assert (run.status, "Counted.count: 7 predicted, 17 actual" in run.err, counter.broadcasts) == (
        1,
        True,
        [],
    )


def test_changed_return_value_sends_nothing(notes):
    review = notes.review("send", "Notes", "take")
    call_as_other(notes, "take()")
    assert ("another value" in notes.write("submit", review).err, notes.broadcasts) == (True, [])


def test_write_that_is_overtaken_after_the_recheck_is_diverged(counter):
    def send(_, forward):
        call_as_other(counter, "add(uint256)", 10)
        return forward()

    counter.proxy.on("eth_sendRawTransaction", send, times=1)
    run = counter.write(*ADD)
    assert (run.status, run.json["verdict"]) == (1, "diverged")


def test_cancelled_call_that_logs_nothing_is_not_matched(notes):
    notes.stop_mining()
    assert notes.write("send", "Notes", "take", "--timeout", 0).status == 3
    assert notes.write("cancel", "--timeout", 0).status == 3
    notes.mine()
    assert notes.write("send", "Notes", "take").json["verdict"] == "replaced"


def test_outside_signer_and_speed_up_work_for_a_simulated_write(counter):
    review = counter.review(*ADD, "--valid-for", 600)
    (request,) = shiftora("export", review).json["transactions"]
    (counter.folder / "signed.txt").write_text(signed_by_cast(request))
    counter.stop_mining()
    assert (
        counter.run("submit", review, "--signed", "signed.txt", "--yes", "--timeout", 0).status == 3
    )
    counter.proxy.on("eth_sendRawTransaction", lambda _, forward: (forward(), counter.mine())[0])
    run = counter.write("speed-up")
    assert (run.json["verdict"], "call Counter.add(amount=2)" in run.err) == ("matched", True)


def test_review_that_shows_another_call_than_it_signs_is_refused(counter):
    review = counter.review(*ADD)
    function = json.loads(review.read_text())["labels"][counter.contract]["abi"][0]

    def with_entry(entry):
        return forge(review, **{f"labels__{counter.contract}__abi__0": entry})

    with_entry(function | {"name": "harmless"})
    assert "harmless is not as the build of Counter" in counter.write("submit", review).err
    alone = shiftora("submit", review, "--rpc", counter.proxy.url, *counter.signer, "--yes")
    assert (alone.status, "describes something that no step does" in alone.err) == (1, True)
    with_entry(function | {"inputs": [{"name": "tip", "type": "uint256"}]})
    assert "not as the build of Counter declares it" in counter.write("submit", review).err
    with_entry({"inputs": 3})
    assert (counter.write("submit", review).status, counter.broadcasts) == (2, [])


@pytest.mark.parametrize(
    "answer", [error("the method does not exist", -32601), error("not on your plan")]
)
def test_node_that_cannot_simulate_needs_no_anvil(counter, answer, without_anvil):
    counter.proxy.on("eth_simulateV1", lambda *_: answer)
    run = counter.write(*ADD)
    assert (run.status, run.json["verdict"]) == (0, "matched"), run.err
    assert run.json["predicted_events"][0]["fields"]["count"] == 7


def test_refusals_each_name_their_cause_in_one_line(notes):
    for args, status, named in (
        (("Notes", "refuse", "no\x1b[2J\nway"), 1, "would revert: no\\x1b[2J\\nway"),
        (("Notes", "fail"), 1, "would revert: it raises, at "),
        (("Note", "take"), 2, "no contract 'Note'; it has Notes"),
        (("Notes", "tak"), 2, "no function 'tak'; its writes are: note(string), "),
        (("Notes", "note"), 2, "overloaded; name it as 'note(string)' or 'note(string,string)'"),
        (("Notes", "ticket"), 2, "only reads"),
        (("Notes", "take", 1), 2, "takes 0 arguments, not 1"),
        (("Notes", "move", "[]", "far"), 2, "offset (int128): it takes a whole number"),
    ):
        run = notes.write("send", *args)
        assert (run.status, named in run.err, run.err.count("\n")) == (status, True, 1), run.err
    assert notes.broadcasts == []


def test_structs_negative_numbers_and_a_contracts_own_text(notes):
    run = notes.write("send", "Notes", "move", '[(-1,"a,b"),(2,c)]', "-3")
    assert run.json["actual_events"][0]["fields"] == {
        "points": [[-1, "a,b"], [2, "c"]],
        "offset": -3,
    }
    command = notes.arguments("send", "Notes", "note(string, string)", "\x1b[2J\x9b[bold]", "x")
    shown = shiftora(*command, *notes.signer, "--yes")
    assert (shown.status, shown.out.replace("\n", "").isprintable()) == (0, True)
