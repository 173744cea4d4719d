"""`export`, and the `--signed` bytes that come back."""

import time
from types import SimpleNamespace

import pytest
from eth_account import Account

from shiftora.workflows.send.export import safe_checksum
from tests.support.cli import shiftora
from tests.support.network import OTHER, WALLET
from tests.support.signing import signed_by_cast

SLIDE = ("tiles", "slide", 7)


def exported(review):
    (request,) = shiftora("export", review).json["transactions"]
    return request


def submit(net, review, signed, encoding="utf-8"):
    (net.folder / "signed.txt").write_text(signed, encoding)
    return net.run("submit", review, "--signed", net.folder / "signed.txt", "--yes")


@pytest.mark.parametrize("legacy", [False, True])
def test_review_signed_by_cast_is_sent_as_it_is_and_matched(playing, legacy):
    if legacy:

        def without_base_fee(_, forward):
            answer = forward()
            return answer | {"result": answer["result"] | {"baseFeePerGas": None}}

        playing.proxy.on(
            "eth_getBlockByNumber",
            lambda p, go: without_base_fee(p, go) if p[0] == "latest" else go(),
        )
    review = playing.review(*SLIDE)
    run = shiftora("export", review)
    (request,), (hash_,) = run.json["transactions"], run.json["signing_hashes"]
    assert ("gasPrice" in request, hash_ in run.err) == (legacy, True)
    signature, signed = Account.unsafe_sign_hash(hash_, WALLET.key), signed_by_cast(request)
    assert f"{signature.r:x}" in signed
    run = submit(playing, review, signed)
    assert (run.status, run.json["differences"], playing.broadcasts) == (0, [], [signed.strip()])


def test_signed_bytes_that_differ_are_refused_by_field(playing):
    review = playing.review(*SLIDE)
    request = exported(review)
    changes = {
        key: hex(int(value, 16) + 1)
        for key, value in request.items()
        if key not in ("from", "to", "data")
    }
    changes |= {"to": OTHER.address, "data": request["data"] + "00"}
    for field, value in changes.items():
        run = submit(playing, review, signed_by_cast(request | {field: value}))
        assert (run.status, f" {field}" in run.err) == (1, True), run.err
    assert '"from"' in submit(playing, review, signed_by_cast(request, OTHER)).err
    listed = request | {"accessList": [{"address": OTHER.address, "storageKeys": []}]}
    assert (
        "accessList"
        in submit(playing, review, WALLET.sign_transaction(listed).raw_transaction.hex()).err
    )
    both = signed_by_cast(request) + signed_by_cast(request | {"nonce": "0x9"})
    assert "nonce 9 was not reviewed" in submit(playing, review, both).err
    assert playing.broadcasts == []


@pytest.mark.parametrize(
    ("content", "named"),
    [
        ("", "no signed transaction"),
        ("\n" + WALLET.key.hex(), "line 2 is not"),
        ("0x02f8", "line 1 is not"),
        ("{}", "line 1 is not"),
    ],
)
def test_file_that_is_no_signed_transaction_is_named_and_not_repeated(playing, content, named):
    run = submit(playing, playing.review(*SLIDE), content)
    assert (run.status, named in run.err, WALLET.key.hex() in run.err) == (2, True, False)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_signed_file_as_windows_saves_it(playing, encoding):
    review = playing.review(*SLIDE)
    signed = f' "{signed_by_cast(exported(review)).strip()}" \r\n\r\n'
    assert submit(playing, review, signed, encoding).status == 0


def test_review_lasts_as_long_as_its_maker_says_and_is_still_rechecked(playing, monkeypatch):
    brief = playing.review(*SLIDE, name="brief.json")
    lasting = playing.review(*SLIDE, "--valid-for", 3600)
    signed = signed_by_cast(exported(lasting))
    later = SimpleNamespace(time=lambda: time.time() + 3000)
    monkeypatch.setattr("shiftora.workflows.predict.recheck.time", later)
    assert "expired" in submit(playing, brief, signed).err
    state = playing.rpc("evm_snapshot")
    playing.call("tiles", "slide", 1, 1, 0)
    assert "the board has changed" in submit(playing, lasting, signed).err
    playing.rpc("evm_revert", state)
    run = submit(playing, lasting, signed)
    assert (run.status, shiftora("verify", run.json["record"]).status) == (0, 0)


def test_valid_for_is_at_most_a_week_and_only_for_a_saved_review(playing):
    saving = ("--sender", WALLET.address, "--out", "review.json")
    assert playing.run(*SLIDE, *saving, "--valid-for", 7 * 86_400).status == 0
    assert playing.run(*SLIDE, *saving, "--valid-for", 7 * 86_400 + 1).status == 2
    assert (playing.write(*SLIDE, "--valid-for", 90).status, playing.broadcasts) == (2, [])


def test_preview_signed_by_cast_is_deployed(bare):
    command = bare.preview()
    requests = shiftora("export", command[1]).json["transactions"]
    (bare.folder / "signed.txt").write_text("".join(map(signed_by_cast, requests)))
    assert bare.run(*command, "--signed", "signed.txt").status == 0
    assert bare.run("verify", bare.manifest, "--strict").status == 0
    assert "--salt" in shiftora("export", command[1], "--format", "safe").err


def test_export_writes_over_no_other_file(playing):
    review = playing.review(*SLIDE)
    assert "not an export" in shiftora("export", review, "--out", review).err
    assert [shiftora("export", review, "--out", "unsigned.json").status for _ in range(2)] == [0, 0]


def test_safe_checksum_is_the_transaction_builders():
    """The batch and its checksum are the test vector in that app's `checksum.test.js`."""
    owner = "0x49d4450977E2c95362C13D3a31a09311E0Ea26A6"

    def call(type_, values):
        field = {"internalType": type_, "name": f"param{type_.title()}", "type": type_}
        method = {"inputs": [field], "name": f"test{type_.title()}", "payable": False}
        return {"to": owner, "value": "0", "contractMethod": method, "contractInputsValues": values}

    meta = {
        "name": None,
        "txBuilderVersion": "1.4.0",
        "checksum": "",
        "createdFromSafeAddress": "0xDF8a1Ce35c9a6ACE153B4e0767942f1E2291a1Aa",
        "createdFromOwnerAddress": owner,
    }
    transactions = [
        call("address", {"paramAddress": owner}),
        call("bool", {"paramAddress": "", "paramBool": "false"}),
        {"to": owner, "value": str(2 * 10**18), "data": "0x42f45790" + owner[2:].lower().zfill(64)},
    ]
    batch = {
        "version": "1.0",
        "chainId": "4",
        "createdAt": 1646321521061,
        "meta": meta,
        "transactions": transactions,
    }
    assert (
        safe_checksum(batch) == "0x4ecbfd364aa6759983915644e73f8bd411e85a2dc306f252a387c2728c4db64c"
    )
