"""A preview whose transactions cast signs or sends."""

import json

import pytest

from shiftora.errors import NotKnownYet, Refused
from tests.support.deploying import Previewed
from tests.support.network import OTHER, WALLET
from tests.support.signing import signed_by_cast


def cast_signed(transaction, account=WALLET, **changes):
    request = transaction.request(account.address) | {k: hex(v) for k, v in changes.items()}
    return signed_by_cast(request, account).strip()


def signed_file(net, *lines):
    (net.folder / "signed.txt").write_text("\n".join(lines) + "\n")
    return "--signed", net.folder / "signed.txt"


def cast_sent(net, transaction, **changes):
    hash_ = net.rpc("eth_sendRawTransaction", cast_signed(transaction, **changes))
    net.mine()
    return hash_


def test_deploy_sends_exactly_the_bytes_that_were_signed_elsewhere(bare):
    previewed = Previewed(bare)
    lines = [cast_signed(each) for each in previewed.transactions.values()]
    assert len(previewed.deployed(*signed_file(bare, *lines))["contracts"]) == 2
    assert bare.broadcasts == lines


def test_nothing_is_sent_unless_every_signed_transaction_is_the_previewed_one(bare):
    previewed = Previewed(bare)
    first, second = previewed.transactions.values()
    good = cast_signed(first)
    for lines, named in [
        ([good, cast_signed(second, gas=9_000_000)], "gas is 9000000"),
        ([good, cast_signed(second, value=1)], "has a value"),
        ([good], "for nonce 1"),
        ([good, cast_signed(second), cast_signed(second, nonce=2)], "nonce 2 was not reviewed"),
        ([cast_signed(each, OTHER) for each in (first, second)], "wrong wallet"),
    ]:
        assert named in previewed.refused(*signed_file(bare, *lines))


def test_salted_transactions_may_be_signed_for_the_nonce_of_the_day(bare):
    previewed = Previewed(bare, "ShiftoraTiles", "--salt", "01")
    (transaction,) = previewed.transactions.values()
    bare.send(to=OTHER.address)
    assert "nonce is 0, not 1" in previewed.refused(*signed_file(bare, cast_signed(transaction)))
    assert previewed.deployed(*signed_file(bare, cast_signed(transaction, nonce=1)))["contracts"]


def test_transactions_that_cast_sent_give_the_manifest_that_deploy_writes(bare):
    previewed = Previewed(bare)
    hashes = [cast_sent(bare, each) for each in previewed.transactions.values()]
    manifest = previewed.against(*reversed(hashes)).as_json()
    assert (bare.folder / "manifest-sources/Sudoku.json").exists()
    bare.manifest.unlink()
    assert previewed.deployed() == manifest


@pytest.mark.parametrize(
    ("changes", "named"),
    [
        ({"account": OTHER}, f"from {OTHER.address} at nonce 0, not from {WALLET.address}"),
        ({"gas": 150_000}, "reverted"),
    ],
)
def test_transaction_that_did_not_do_as_previewed_gets_no_manifest(bare, changes, named):
    previewed = Previewed(bare, "ShiftoraTiles")
    hash_ = cast_sent(bare, previewed.transactions["ShiftoraTiles"], **changes)
    with pytest.raises(Refused, match=named):
        previewed.against(hash_)
    assert not bare.manifest.exists()


def test_other_init_code_that_leaves_the_genuine_code_gets_no_manifest(bare):
    previewed = Previewed(bare, "ShiftoraTiles")
    genuine = previewed.release.recipes["ShiftoraTiles"].build
    # SSTORE(0, 1), then return the runtime code that follows these 15 bytes.
    size = len(genuine.runtime_code).to_bytes(2).hex()
    forged = bytes.fromhex(f"600160005561{size}80600f5f395ff3") + genuine.runtime_code
    hash_ = bare.send(data=forged + genuine.init_code)
    address = previewed.fields["contracts"]["ShiftoraTiles"]["address"]
    assert bare.rpc("eth_getCode", address, "latest") == "0x" + genuine.runtime_code.hex()
    with pytest.raises(Refused, match="did not make step 1"):
        previewed.against(hash_)
    assert "another transaction took nonce 0" in previewed.refused()
    assert bare.run("verify", previewed.path).json["checks"]["deployable"] == "failed"
    assert not bare.manifest.exists()


def test_half_a_deployment_is_kept_and_a_preview_of_the_rest_completes_it(bare):
    previewed = Previewed(bare)
    hash_ = cast_sent(bare, previewed.transactions["ShiftoraTiles"])
    with pytest.raises(NotKnownYet, match="pending"):
        previewed.against(hash_, "0x" + "11" * 32)
    assert not bare.manifest.exists()
    with pytest.raises(NotKnownYet, match=r'1 of 2 steps are made; .* from "deploy Sudoku"'):
        previewed.against(hash_)
    assert list(json.loads(bare.manifest.read_text())["contracts"]) == ["ShiftoraTiles"]
    bare.send(to=OTHER.address)
    with pytest.raises(Refused, match=r"took nonce 1 .* must not be made again"):
        previewed.against(hash_)
    assert list(Previewed(bare, "Sudoku").deployed()["contracts"]) == ["ShiftoraTiles", "Sudoku"]
