"""A Safe's calls, on Safe's own contracts: the honest ones match, and no other does."""

import json
import re
from pathlib import Path

import pytest

from tests.support.cli import shiftora
from tests.support.deploying import Previewed
from tests.support.forging import step_in
from tests.support.network import GWEI, OTHER
from tests.support.proxy import error
from tests.support.safe import CALL, DELEGATE_CALL, Safe, calldata, calls_of, packed

PAY = ("Shop", "pay", OTHER.address, 5)
QUIET = ("Shop", "pay_quietly", 5)
STRANGER = "0x" + "55" * 20


class Reviews:
    """Reviews of some calls for a Safe, and their batch."""

    def __init__(self, safe, *commands):
        self.safe, self.net = safe, safe.net
        self.files = [f"review-{n}.json" for n in range(len(commands))]
        for file, command in zip(self.files, commands, strict=True):
            run = self.net.run("send", *command, "--sender", safe.address, "--out", file)
            assert run.status == 0, run.err
        self.batch = shiftora("export", *self.files, "--format", "safe").json
        self.calls, self.action = calls_of(self.batch), safe.action(self.batch)

    def export(self, *flags):
        return self.net.run("export", *self.files, "--format", "safe", *flags)

    def verify(self, hash_):
        Path("record.json").unlink(missing_ok=True)
        against = [part for file in self.files for part in ("--against", file)]
        return self.net.run("verify", hash_, *against, "--out", "record.json").json

    def matches(self, hash_):
        told = self.verify(hash_)
        assert (told["verdict"], told["differences"]) == ("matched", []), told["reason"]
        assert self.net.run("verify", "record.json", "--strict").status == 0
        assert shiftora("verify", "record.json", "--json").json["verdict"] == "matched"
        return told

    def fails(self, hash_, reason, verdict="diverged"):
        assert self.net.rpc("eth_getTransactionReceipt", hash_)["status"] == "0x1"
        told = self.verify(hash_)
        assert (told["verdict"], reason in told["reason"]) == (verdict, True), told["reason"]
        assert "matched" not in [write["verdict"] for write in told["writes"]]
        if Path("record.json").exists():
            assert shiftora("verify", "record.json", "--json").json["verdict"] == verdict
        return told


@pytest.fixture(params=["1.3.0", "1.3.0 L2", "1.4.1", "1.4.1 L2"])
def any_safe(request, shop):
    return Safe(shop, request.param[:5], l2="L2" in request.param)


@pytest.fixture
def safe(shop):
    return Safe(shop)


def hashes_in(run):
    return [bytes.fromhex(each) for each in re.findall(r"transaction hash 0x(\w+)", run.err)]


def test_honest_calls_match_alone_in_a_batch_and_through_a_relayer(shop, any_safe):
    one = Reviews(any_safe, PAY)
    assert hashes_in(one.export()) == [any_safe.hash_of(one.action)]
    one.matches(any_safe.execute(one.batch))

    reserve = "Shop", "reserve", "--value", "3gwei"
    many = Reviews(any_safe, QUIET, reserve, ("Shop", "shift_with", "Helper"))
    assert hashes_in(many.export()) == [any_safe.hash_of(many.action)]
    told = many.matches(any_safe.execute(many.batch))
    assert (told["value"], told["checks"]["safe"]) == (str(3 * GWEI), "passed")
    assert [each["name"] for each in told["actual_events"]] == ["Reserved", "Shifted", "Shifted"]
    many.matches(any_safe.relay(any_safe.signed(many.action)))
    many.matches(any_safe.relay(*(any_safe.signed(c, queued=n) for n, c in enumerate(many.calls))))


def test_failure_inside_and_a_refund_never_match(shop, any_safe):
    reviews = Reviews(any_safe, ("Shop", "reserve", "--value", "0.6ether"))
    refunded = any_safe.execute(reviews.batch, safe_tx_gas=200_000, gas_price=1)
    reviews.fails(refunded, "paid a refund")
    failing = any_safe.signed(reviews.action, safe_tx_gas=200_000)  # too little ether is left
    reviews.fails(any_safe.send(failing), "the call in it failed", "reverted")
    failing = any_safe.signed(reviews.action, safe_tx_gas=200_000)
    reviews.fails(any_safe.relay(failing), "the call in it failed", "reverted")
    assert reviews.verify(any_safe.execute(reviews.batch))["verdict"] == "reverted"


@pytest.mark.parametrize("route", ["send", "relay"])
def test_calls_other_than_the_reviewed_ones_diverge(shop, safe, route):
    reviews = Reviews(safe, PAY, QUIET)
    pay, quiet = reviews.calls
    other_amount = (*quiet[:2], calldata("pay_quietly", "uint256", 6), CALL)
    for calls, reason in (
        ([pay, quiet, quiet], "call 3 of the Safe was not reviewed"),
        ([pay, quiet, (STRANGER, GWEI, b"", CALL)], f"goes to {STRANGER}, with 0.000000001 ETH"),
        ([pay, other_amount], "pay_quietly.amount: 5 predicted, 6 actual"),
        ([quiet, pay], "call 1 of the Safe is not the reviewed call"),
        ([pay], "call 2 of the Safe is missing"),
        ([pay, (STRANGER, *quiet[1:])], f"it goes to {STRANGER}"),
    ):
        signed = safe.signed((safe.multi_send, 0, packed(calls), DELEGATE_CALL))
        reviews.fails(getattr(safe, route)(signed), reason)


@pytest.mark.parametrize("version", ["1.3.0", "1.4.1"])
def test_only_delegate_call_that_matches_is_to_a_multi_send(shop, version):
    safe = Safe(shop, version)
    reviews, full = Reviews(safe, QUIET, QUIET), safe.deploy("libraries/MultiSend")
    quiet, batch = reviews.calls[0], packed(reviews.calls)

    def delegating(to, data):
        return safe.send(safe.signed((to, 0, data, DELEGATE_CALL)))

    reviews.matches(delegating(full, batch))
    shop.set_code(STRANGER, "0x00")
    assert reviews.fails(delegating(STRANGER, batch), "no write")["checks"]["safe"] == "failed"
    reviews.fails(delegating(STRANGER, quiet[2]), "a delegate call to other code")
    # The very call that was reviewed, but run on the Safe's own storage.
    inside = packed([quiet, (*quiet[:3], DELEGATE_CALL)])
    reviews.fails(delegating(full, inside), "a delegate call to other code")


def test_multi_send_that_was_put_there_afterwards_did_not_make_the_calls(shop, safe):
    reviews, code = Reviews(safe, QUIET, QUIET), shop.rpc("eth_getCode", safe.multi_send, "latest")
    hash_ = safe.send(safe.signed((STRANGER, 0, packed(reviews.calls), DELEGATE_CALL)))
    shop.mine()
    shop.set_code(STRANGER, code)
    assert reviews.fails(hash_, "no write")["checks"]["safe"] == "failed"

    head = shop.rpc("eth_blockNumber")
    shop.proxy.on(
        "eth_getCode", lambda params, go: go() if params[1] == head else error("missing trie node")
    )
    assert reviews.verify(hash_)["checks"]["safe"] == "not checked"


def test_relayer_cannot_pass_off_a_transaction_that_it_only_carries(shop, safe):
    reviews = Reviews(safe, QUIET)
    decoy, theft = (STRANGER, 0, safe.signed(reviews.action), CALL), (STRANGER, GWEI, b"", CALL)
    reviews.fails(safe.relay(safe.signed(theft), before=[decoy]), f"it goes to {STRANGER}")
    reviews.fails(safe.relay(before=[decoy]), "not the reviewed call from this account")
    both = safe.signed(reviews.action), safe.signed(theft, queued=1)
    reviews.fails(safe.relay(*both), "call 2 of the Safe was not reviewed")


def test_call_that_a_module_adds_in_the_same_transaction_diverges(shop):
    safe = Safe(shop, l2=True)
    safe.call((safe.address, calldata("enableModule", "address", safe.multi_send)))
    reviews, types = Reviews(safe, PAY), "address,uint256,bytes,uint8"
    theft = safe.address, 0, calldata("execTransactionFromModule", types, STRANGER, 1, b"", 0), CALL
    reviews.fails(safe.relay(safe.signed(reviews.action), before=[theft]), "for a module")


def test_other_logs_before_an_l2_safe_and_the_relayers_own_do_not_count(shop):
    safe, shift = Safe(shop, l2=True), (shop.at("Helper"), 0, calldata("shift", ""), CALL)
    reviews = Reviews(safe, PAY)
    reviews.matches(safe.relay(safe.signed(reviews.action), before=[shift]))

    inner, outer = Safe(shop), safe
    reviews = Reviews(inner, PAY)
    reviews.matches(outer.call((inner.address, inner.signed(reviews.action))))


def test_safe_that_calls_itself_matches(shop, any_safe):
    add = any_safe.address, "addOwnerWithThreshold(address,uint256)", STRANGER, 2
    reviews = Reviews(any_safe, add)
    assert len(reviews.matches(any_safe.execute(reviews.batch))["actual_events"]) == 1
    assert shop.run("call", any_safe.address, "isOwner(address)(bool)", STRANGER).json["result"]


def test_executor_cannot_starve_an_inner_call_unseen(shop, safe):
    reviews = Reviews(safe, ("Proxy", "attempt_quietly", "Helper"))
    least = step_in(reviews.files[0])["least_gas"]
    assert "executes it directly" in reviews.export().err
    reviews.fails(safe.execute(reviews.batch, gas=least * 9 // 10), "may have failed unseen")
    assert shop.read("Helper", "finished") == 0
    reviews.matches(safe.execute(reviews.batch))
    reviews.fails(safe.relay(safe.signed(reviews.action)), "a relayer chose how much gas")


def test_deployment_through_a_relayer_names_the_safe(bare):
    safe = Safe(bare, "1.3.0")
    previewed = Previewed(bare, "--salt", "01", sender=safe.address)
    exported = bare.run("export", previewed.path, "--format", "safe")
    action = safe.action(exported.json)
    assert hashes_in(exported) == [safe.hash_of(action)]
    run = bare.run(
        "verify",
        safe.relay(safe.signed(action)),
        "--against",
        previewed.path,
        "--out",
        bare.manifest,
    )
    assert (run.status, json.loads(bare.manifest.read_text())["deployer"]) == (0, safe.address)
    assert bare.run("verify", bare.manifest, "manifest-records", "--strict").status == 0


def test_unreviewed_transaction_of_a_safe_is_decoded(shop, safe):
    told = shop.run("verify", safe.execute(Reviews(safe, QUIET, QUIET).batch)).json
    assert (told["verdict"], told["account"]) == ("not checked", safe.address)
    assert told["action"] == "; ".join(["call Shop.pay_quietly(amount=5)"] * 2)


def test_export_refuses_reviews_that_would_diverge_in_order(shop, safe, monkeypatch):
    assert shop.run("tiles", "reset", "--sender", safe.address, "--out", "r.json").status == 0
    run = shop.run("export", "r.json", "r.json", "--format", "safe", "--out", "batch.json")
    assert (run.status, Path("batch.json").exists()) == (1, False)
    assert re.search(
        r"call 2 .* would diverge after the calls before it.*round: 1 predicted, 2", run.err
    )
    assert "not tried in order" in shiftora("export", "r.json", "r.json", "--format", "safe").err
    monkeypatch.setenv("SHIFTORA_RPC", shop.proxy.url)
    both = "export", "r.json", "r.json", "--format", "safe", "--out", "batch.json"
    run = shiftora(*both)
    assert (run.status, "call 2" in run.err, Path("batch.json").exists()) == (1, True, False)
    monkeypatch.delenv("SHIFTORA_RPC")
    assert shiftora(*both).status == 0
    together = Previewed(shop, "--transactions", "batch.json", sender=safe.address)
    hash_ = safe.execute(json.loads(Path("batch.json").read_text()))
    assert shop.run("verify", hash_, "--against", together.path, "--out", shop.manifest).status == 0
    reserve = "Shop", "reserve", "--value", "0.6ether"
    run = Reviews(safe, reserve, reserve).export()
    assert (run.status, hashes_in(run), "1.2 ETH" in run.err) == (1, [], True), run.err


def test_export_gives_a_hash_only_where_it_is_sure(shop, safe, monkeypatch):
    reviews = Reviews(safe, PAY, QUIET)
    assert hashes_in(reviews.export("--safe-nonce", 2)) == [safe.hash_of(reviews.action, queued=2)]
    own = safe.deploy("libraries/MultiSendCallOnly")
    shop.set_code(safe.multi_send, "0x00")
    run = reviews.export()
    assert (run.status, hashes_in(run), "--multi-send names" in run.err) == (1, [], True)
    assert hashes_in(reviews.export("--multi-send", own)) == [
        safe.hash_of((own, *reviews.action[1:]))
    ]
    shop.set_code(safe.address, "0x00")
    assert "is not a Safe" in reviews.export().err

    shop.proxy.on("eth_chainId", lambda *_: {"result": "0x1"})
    assert (reviews.export().status, "wrong chain" in reviews.export().err) == (1, True)
    monkeypatch.setenv("SHIFTORA_RPC", shop.proxy.url)
    assert shiftora("export", *reviews.files, "--format", "safe").status == 1
