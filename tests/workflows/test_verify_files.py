"""Records against a manifest and a chain, previews, and many files in one run."""

import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.cli import shiftora
from tests.support.deploying import Previewed
from tests.support.forging import TILES, failing, forge, manifest_for, step_in
from tests.support.network import OTHER, WALLET
from tests.support.project import CONTRACTS
from tests.support.proxy import error, result

FIXTURES = Path(__file__).parents[1] / "fixtures"
OFFLINE = dict.fromkeys(("canonical", "code", "origin", "before"), "not checked")
PRUNED = error("pruned history unavailable", 4444)


@pytest.fixture
def stored(tmp_path):
    return Path(shutil.copy(FIXTURES / "record-v1.json", tmp_path / "stored.json"))


@pytest.fixture
def record(playing):
    return Path(playing.write("tiles", "slide", 7).json["record"])


@pytest.fixture
def counter(bare):
    Previewed(bare, CONTRACTS / "Counter.vy", "--args", '{"Counter": [5]}').deployed()
    bare.contract = json.loads(bare.manifest.read_text())["contracts"]["Counter"]["address"]
    return bare


def test_answer_names_the_chain_the_contract_the_account_and_each_check(stored):
    review = json.loads(stored.read_text())["review"]
    run, text = shiftora("verify", stored, "--json"), shiftora("verify", stored).out
    for key in ("chain_id", "contract", "account"):
        assert (run.json[key], str(review[key]) in text) == (review[key], True)
    assert run.json["checks"] == {"inclusion": "passed", "rules": "passed"} | OFFLINE
    assert all(name in text for name in run.json["checks"])
    strict = shiftora("verify", stored, "--strict")
    assert (run.status, strict.status, "canonical, code" in strict.err) == (0, 1, True)


@pytest.mark.parametrize(
    ("changes", "named"),
    [
        ({}, None),
        ({"chain_id": 1}, "wrong chain"),
        ({"contracts__Sudoku__address": OTHER.address}, "is not in the manifest"),
        ({"contracts__Sudoku__runtime_hash": TILES.runtime_hash}, "has other code"),
    ],
)
def test_record_is_held_to_the_manifest_offline(stored, changes, named):
    manifest = forge(Path(shutil.copy(FIXTURES / "manifest-v1.json", "m.json")), **changes)
    run = shiftora("verify", stored, "--deployment", manifest, "--json")
    expected = (1, "failed") if named else (0, "passed")
    assert (run.status, run.json["checks"]["deployment"]) == expected
    assert (named or "exactly") in run.json["reason"]


def test_manifest_from_the_environment_serves_only_its_own_chain(stored, monkeypatch):
    manifest = Path(shutil.copy(FIXTURES / "manifest-v1.json", "m.json"))
    monkeypatch.setenv("SHIFTORA_DEPLOYMENT", str(manifest))
    assert shiftora("verify", stored, "--json").json["checks"]["deployment"] == "passed"
    forge(manifest, chain_id=1)
    run = shiftora("verify", stored, "--json")
    assert (run.status, "deployment" in run.json["checks"]) == (0, False)
    assert "without SHIFTORA_DEPLOYMENT" in run.err


def test_confirmations_cannot_be_counted_without_a_node(stored):
    run = shiftora("verify", stored, "--confirmations", 12)
    assert (run.status, "no node" in run.err) == (2, True)


def test_confirmations_are_counted_for_records_and_manifests(playing, record):
    for file, has in (record, 1), (playing.manifest, 3):
        assert playing.run("verify", file, "--confirmations", has).status == 0
        run = playing.run("verify", file, "--confirmations", has + 1, "--strict")
        assert (run.status, run.json["reason"]) == (3, f"it has {has} of {has + 1} confirmations")
    playing.proxy.on("eth_getBlockByNumber", lambda _, forward: (forward(), playing.mine())[0])
    assert playing.run("verify", record, "--confirmations", 6, "--timeout", 60).status == 0


@pytest.mark.parametrize("proofs", [{}, {"proofs": None}])
def test_record_with_no_sender_gets_one_true_line(stored, proofs):
    transaction = json.loads(stored.read_text())["transaction"] | {"type": "0x71"}
    del transaction["from"]
    run = shiftora("verify", forge(stored, transaction=transaction, **proofs))
    assert (run.status, run.err.count("\n"), "transaction lacks from" in run.err) == (1, 1, True)


def test_unknown_build_still_has_its_proofs_checked(stored):
    forge(stored, review__runtime_hash="0x" + "1" * 64)
    run = shiftora("verify", stored, "--json")
    assert (run.status, failing(run)) == (0, {"rules": "not checked"} | OFFLINE)
    assert "no known rules" in run.json["reason"]
    assert "a later Shiftora" in shiftora("verify", stored).out
    run = shiftora("verify", forge(stored, header__timestamp="0x1"), "--json")
    assert (run.status, run.json["checks"]["inclusion"]) == (1, "failed")


def test_unknown_entry_of_a_manifest_is_reported(bare):
    hash_ = bare.send(data=TILES.init_code)
    manifest_for(bare, bare.rpc("eth_getTransactionReceipt", hash_)["contractAddress"], hash_)
    entry = json.loads(bare.manifest.read_text())["contracts"]["ShiftoraTiles"]
    run = bare.run("verify", forge(bare.manifest, contracts={"Chess": entry}))
    assert (run.status, failing(run)) == (0, {"code": "not checked", "origin": "not checked"})
    assert "Chess is not known" in run.json["reason"]
    for contracts in ({}, {"Chess": entry, "ShiftoraTiles": entry}):
        run = bare.run("verify", forge(bare.manifest, contracts=contracts))
        assert (run.status, "at its own address" in run.err) == (1, True)


def test_reset_that_claims_a_solved_board_fails_against_the_node(playing, tmp_path):
    playing.write("tiles", "reset", "--out", record := tmp_path / "record.json")
    run = playing.run("verify", forge(record, plan__steps__0__move__before__board="123456780"))
    assert (run.status, failing(run)) == (1, {"rules": "failed", "before": "failed"})


def test_record_names_the_call_that_was_made(net, tmp_path):
    net.run("verify", net.call("sudoku", "init_game", [0] * 81), "--out", "record.json")
    data = net.rpc("eth_getTransactionByHash", net.call("sudoku", "reset", [0] * 81))["input"]
    run = shiftora("verify", forge(tmp_path / "record.json", plan__steps__0__data=data), "--json")
    assert (run.status, run.json["reason"]) == (1, "the transaction made another call")


def test_write_that_a_reorg_moved_is_told_as_a_reorg(playing, record):
    playing.mine()
    playing.rpc("anvil_reorg", 2, [[playing.broadcasts[0], 1]])
    run = playing.run("verify", record)
    assert (run.status, run.json["verdict"], run.json["block"]) == (1, "reorged", 4)
    assert "in block 5 now" in run.json["reason"]
    assert [write["verdict"] for write in run.json["writes"]] == ["reorged"]


def test_node_that_lags_is_pending_but_a_chain_that_moved_on_is_not(playing):
    snapshot = playing.rpc("evm_snapshot")
    playing.mine(5)
    record = playing.write("tiles", "slide", 7).json["record"]
    playing.rpc("evm_revert", snapshot)
    lagging = playing.run("verify", record)
    assert (lagging.status, "behind block 9" in lagging.json["reason"]) == (3, True)
    playing.rpc("evm_increaseTime", 3600)
    playing.mine()
    assert playing.run("verify", record).json["verdict"] == "reorged"


def prune(net, block, answer, *methods):
    def block_by_number(params, forward):
        return forward() if params[0] == "latest" or int(params[0], 16) > block else answer

    for method in ("eth_getTransactionReceipt", "eth_getTransactionByHash", "eth_getBlockReceipts"):
        net.proxy.on(method, lambda *_: answer)
    for method in methods:
        net.proxy.on(method, block_by_number)


@pytest.mark.parametrize("answer", [PRUNED, result(None)], ids=["4444", "null"])
def test_proven_record_is_checked_by_its_blocks_hash_when_history_is_pruned(
    playing, record, answer
):
    playing.mine(3)
    prune(playing, 4, answer, "eth_getBlockByNumber")
    playing.proxy.on(
        "eth_getHeaderByNumber",
        lambda params, _: result(playing.rpc("eth_getBlockByNumber", *params, False)),
    )
    run = playing.run("verify", record)
    assert (run.status, run.json["checks"]["canonical"], run.json["confirmations"]) == (
        0,
        "passed",
        4,
    )
    unproven = playing.run("verify", forge(Path(shutil.copy(record, "bare.json")), proofs=None))
    assert failing(unproven)["canonical"] == "not checked"
    prune(playing, 4, answer, "eth_getHeaderByNumber")
    run = playing.run("verify", record)
    assert (run.status, failing(run)["canonical"]) == (0, "not checked")
    assert "use one that keeps more history" in run.json["check_reasons"]["canonical"]


def test_hash_that_the_node_has_pruned_is_not_pending_for_ever(playing, record):
    prune(playing, 4, PRUNED)
    run = playing.run("verify", record.stem)
    assert (run.status, run.err.count("\n"), "pruned" in run.err) == (1, 1, True)


def test_logs_that_a_node_has_dropped_never_blame_an_honest_write(playing, record):
    head = playing.rpc("eth_blockNumber")
    gone = error("historical state is not available")
    playing.proxy.on("eth_call", lambda params, forward: forward() if params[1] == head else gone)
    playing.proxy.on("eth_getLogs", lambda *_: result([]))
    run = playing.run("verify", record)
    assert (run.status, failing(run)) == (0, {"before": "not checked"})
    run = playing.run("verify", record.stem)
    assert (run.json["verdict"], "keeps more history" in run.err) == (None, True)


def test_preview_is_checked_with_no_key_and_says_whether_it_can_be_deployed(bare):
    previewed = Previewed(bare)
    offline = shiftora("verify", previewed.path, "--json")
    assert (offline.status, failing(offline)) == (0, {"deployable": "not checked"})
    assert "can still be deployed" in bare.run("verify", previewed.path, "--strict").json["reason"]
    snapshot = bare.rpc("evm_snapshot")
    bare.send(to=OTHER.address)
    moved = bare.run("verify", previewed.path)
    assert (moved.status, "nonce is 1" in moved.json["reason"]) == (1, True)
    bare.rpc("evm_revert", snapshot)
    previewed.deployed()
    assert "already deployed" in bare.run("verify", previewed.path).json["reason"]
    run = shiftora("verify", forge(previewed.path, contracts__Sudoku__runtime_size=1), "--json")
    assert (run.status, run.json["checks"]["figures"]) == (1, "failed")
    run = shiftora("verify", forge(previewed.path, fee_cap__max_fee_per_gas=str(10**15)))
    assert (run.status, "worst_cost does not follow" in run.err) == (1, True)


def test_review_is_checked_with_no_key_and_says_whether_it_can_be_sent(playing):
    review = playing.review("tiles", "slide", 7)
    offline = shiftora("verify", review, "--json")
    assert (offline.status, failing(offline)) == (0, {"deployable": "not checked"})
    assert "can still be sent" in playing.run("verify", review, "--strict").json["reason"]
    playing.call("tiles", "slide", 1, 1, 0)
    stale = playing.run("verify", review)
    assert (stale.status, failing(stale)) == (1, {"deployable": "failed"})
    assert "the board has changed" in stale.json["reason"]
    run = shiftora("verify", forge(review, steps__0__move__after__board="123456780"), "--json")
    assert (run.status, run.json["checks"]["figures"]) == (1, "failed")


def test_saved_review_is_written_as_markdown_unless_it_is_forged(shop):
    review = shop.review("send", "Shop", "pay", OTHER.address, 5)
    assert shop.run("verify", review, "--markdown", "review.md").status == 0
    text = Path("review.md").read_text()
    for part in ("Shop.pay(", "amount=5", json.loads(review.read_text())["digest"]):
        assert part in text
    forge(review, **{f"labels__{shop.at('Shop')}__name": "Charity"})
    run = shop.run("verify", review, "--markdown", "forged.md")
    assert (run.status, Path("forged.md").exists()) == (1, False)


def test_deployment_by_another_tool_gets_its_manifest(bare):
    previewed = Previewed(bare)
    sent = previewed.transactions.values()
    hashes = [bare.send(data=each.step.data, gas=each.gas_limit) for each in sent]
    run = bare.run("verify", *hashes, "--against", previewed.path, "--out", bare.manifest)
    assert (run.status, run.json["manifest"], failing(run)) == (0, str(bare.manifest), {})
    assert bare.write("tiles", "reset").status == 0


def test_own_contract_is_checked_by_the_build_beside_its_manifest(counter):
    record = counter.write("send", "Counter", "add", 2).json["record"]
    run = counter.run("verify", record)
    assert " ".join(run.json["checks"]) == "inclusion effects deployment canonical code origin"
    assert re.search(
        r"sets +Counter\.\w+ +5 -> 7", shiftora(*counter.arguments("verify", record)).out
    )
    assert (failing(run), run.json["writes"][0]["action"]) == ({}, "call Counter.add(amount=2)")
    assert counter.run("verify", counter.manifest).json["cautions"] == []
    shutil.rmtree(counter.folder / "builds")
    run = counter.run("verify", record)
    assert failing(run) == dict.fromkeys(("deployment", "code", "origin"), "not checked")


def test_call_of_an_own_contract_needs_its_review(counter):
    review = counter.review("send", "Counter", "add", 2)
    data = bytes.fromhex(step_in(review)["data"][2:])
    hash_ = counter.send(to=counter.contract, data=data)
    assert counter.run("verify", hash_, "--against", review, "--strict").status == 0
    alone = counter.run("verify", hash_, "--strict")
    assert (alone.status, alone.json["verdict"], "--against" in alone.out) == (
        1,
        "not checked",
        True,
    )
    assert "is missing" in counter.run("verify", hash_, *["--against", review] * 2).json["reason"]
    zero = counter.run("verify", counter.send(to=counter.contract, data=data[:4] + bytes(32)))
    assert (zero.json["verdict"], "nothing to add" in zero.json["reason"]) == ("reverted", True)


def test_folder_gives_each_result_and_passes_over_other_files(counter):
    counter.write("send", "Counter", "add", 2)
    counter.review("send", "Counter", "add", 3)
    run = counter.run("verify", counter.folder, "--strict")
    kinds = [Path(each["file"]).name[:2] for each in run.json["results"]]
    assert (run.status, kinds) == (0, ["0x", "0x", "ma", "pr"])
    skipped = {Path(file).relative_to(counter.folder).parts[0] for file in run.json["skipped"]}
    assert skipped == {"builds", "home", "manifest-sources", "review.json"}


@pytest.mark.parametrize(
    ("name", "content"),
    [("slide.json", "{}"), (f"0x{'ab' * 32}.json", '{"a": 1}'), ("1.json", '{"a": 1}')],
)
def test_document_that_was_written_over_is_no_bystander_in_a_folder(stored, name, content):
    Path("1-records").mkdir()
    Path(name).write_text(content)
    run = shiftora("verify", stored.parent, "--json")
    assert (run.status, run.json["skipped"]) == (2, [])


def test_terminal_that_has_only_ascii_gets_escapes(stored, monkeypatch):
    monkeypatch.setenv("PYTHONIOENCODING", "ascii")
    command = [sys.executable, "-m", "shiftora", "verify", stored, stored.rename("….json")]
    run = subprocess.run(command, capture_output=True, text=True)
    assert ("matched: \\u2026.json" in run.stdout, "Traceback" in run.stderr) == (True, False)


def test_exit_status_is_the_gravest(playing, record, tmp_path):
    forged = forge(Path(shutil.copy(record, "forged.json")), header__timestamp="0x1")
    Path("cut.json").write_text(record.read_text()[:99])
    targets = {0: record, 3: "0x" + "ab" * 32, 2: "cut.json", 1: forged}
    for count, status in enumerate(targets, 1):
        chosen = [*targets.values()][:count]
        for order in ([record, *chosen], [*reversed(chosen), record]):
            run = playing.run("verify", *order)
            assert run.status == status
    assert [(each["file"], each["exit_status"]) for each in run.json["results"][:4]] == [
        (str(target), status) for status, target in reversed(targets.items())
    ]


def test_folder_is_found_by_a_tilde_and_its_text_stays_text(stored, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    (tmp_path / "kept/.git").mkdir(parents=True)
    (tmp_path / "kept/.git/broken.json").write_text("{")
    assert "there is no record" in shiftora("verify", "~/kept").err
    shutil.copy(stored, tmp_path / "kept/\x1b[2J.JSON")
    run = shiftora("verify", "~/kept")
    assert (run.status, "\x1b" in run.out, run.out.splitlines()[-1]) == (0, False, "1 matched")
    assert WALLET.address in run.out
    assert shiftora("verify", "~/kept", "--strict").status == 1
    shutil.copy(forge(stored, format="shiftora.recor"), tmp_path / "kept")
    assert shiftora("verify", "~/kept").status == 2


def test_node_that_is_down_is_waited_for_once_and_its_url_is_never_shown(playing, stored):
    playing.proxy.on("eth_chainId", lambda *_: error("temporarily unavailable"))
    playing.run("verify", stored)
    once = len(playing.proxy.requests)
    run = playing.run("verify", stored, stored, stored)
    assert (run.status, len(playing.proxy.requests)) == (3, 2 * once)
    typo = shiftora("verify", stored, "https://node.example/SECRET", "--json")
    assert (typo.status, "SECRET" in typo.out + typo.err) == (2, False)


@pytest.mark.parametrize(
    ("arguments", "named"),
    [
        (["stored.json", "--against", FIXTURES / "review-v1.json"], "not with a file"),
        (["stored.json", "stored.json", "--out", "x.json"], "--out goes with one target"),
        ([FIXTURES / "journal-v1.json"], "not a record, a manifest or a preview"),
        (["ab" * 32, "--against", "stored.json"], "stored.json: it is not a review"),
        (["ab" * 32, *["--against", FIXTURES / "preview-v1.json"] * 2], "one preview"),
    ],
)
def test_wrong_request_is_named(stored, arguments, named):
    run = shiftora("verify", *arguments)
    assert (run.status, named in run.err) == (2, True), run.err


def test_only_a_match_of_an_unknown_build_is_said_to_have_no_rules_behind_it(stored):
    assert "no known rules" not in shiftora("verify", stored).out
    forge(stored, review__runtime_hash="0x" + "1" * 64)
    assert "no known rules" in shiftora("verify", stored).out
    run = shiftora("verify", forge(stored, review__event__data="0x", verdict="diverged"), "--json")
    assert (run.status, run.json["verdict"]) == (1, "diverged")


def test_folder_that_cannot_be_read_is_not_passed_over(stored, tmp_path, monkeypatch):
    def denied(path):
        raise PermissionError(13, "Permission denied", path)

    with monkeypatch.context() as patch:  # root can read any real folder
        patch.setattr("os.scandir", denied)
        run = shiftora("verify", stored, tmp_path)
    assert (run.status, "Permission denied" in run.err) == (2, True)


def test_simulation_has_no_board_before_it_to_check():
    run = shiftora("verify", FIXTURES / "record-v2-simulated.json", "--json")
    assert run.json["checks"].keys() == {"inclusion", "deployment", "canonical", "code", "origin"}
