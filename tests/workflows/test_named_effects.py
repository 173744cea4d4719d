"""What an approver reads: storage by its names, where the money goes, and who can do what."""

import json
import re
import shutil
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import pytest
from eth_utils import keccak
from rich.console import Console

from shiftora.builds.build import Build
from shiftora.builds.compiler import compile_file
from shiftora.builds.layout import layout_of
from shiftora.cli.views.markdown import markdown_of
from shiftora.cli.views.plan import show_plan
from shiftora.evidence.compare import compare
from shiftora.evidence.directory import Directory
from shiftora.evidence.effect_lines import effect_lines
from shiftora.evidence.effects import (
    BlockTime,
    Effects,
    Moving,
    NewContract,
    Payment,
    Slot,
    StorageWrite,
)
from shiftora.evidence.slots import ERC_1967
from shiftora.evidence.summary import summary_json, token_amount
from shiftora.evidence.tokens import Token
from shiftora.rpc import traces
from shiftora.workflows.predict.simulators.scenario import Run
from shiftora.workflows.predict.storage import predicted_writes
from tests.support.cli import shiftora
from tests.support.deploying import Previewed
from tests.support.network import OTHER, WALLET
from tests.support.programs import ROOT
from tests.support.protocol import NEW_OWNER, Steps, calldata
from tests.support.shared_node import SharedNode

ETHER = 10**18
ME, YOU = WALLET.address, OTHER.address
LONG_TITLE = "a title that takes up two slots, and more"


def _plan_a_handover(net):
    """The treasury is deployed, and handover.json holds a second release."""
    shutil.copytree(ROOT / "tests/fixtures/names", net.folder / "contracts")
    Previewed(net, "Treasury").deployed()
    steps, at = Steps(net), net.at("Treasury")
    steps.call(at, "fill()")
    steps.call(at, "set_price(string,uint256)", "ETH/USD", 3)
    steps.call(at, "appoint(address)", YOU)
    steps.call(at, "pay(address,uint256)", NEW_OWNER, ETHER, value=3 * ETHER)
    steps.call(at, "grantRole(bytes32,address)", keccak(b"the pauser"), YOU)
    steps.call(at, "transfer_ownership(address)", NEW_OWNER)
    (net.folder / "answer.json").write_text(steps.previewed(name="handover.json").run.out)


@pytest.fixture(scope="session")
def treasury_node():
    with closing(SharedNode(_plan_a_handover)) as shared:
        yield shared


@pytest.fixture
def treasury(treasury_node, tmp_path):
    with treasury_node.network(tmp_path) as net:
        yield net


@pytest.fixture
def handover(treasury):
    return Previewed.at(treasury, "handover.json").release


def lines_of(proposal):
    """As the terminal shows them, with the columns closed up."""
    console = Console(markup=False, soft_wrap=True)
    with console.capture() as capture:
        show_plan(console, proposal, "a node")
    return [" ".join(line.split()) for line in capture.get().splitlines()]


def with_step(proposal, index, **fields):
    steps = [*proposal.plan.steps]
    steps[index] = steps[index].model_copy(update=fields)
    return replace(proposal, plan=proposal.plan.model_copy(update={"steps": steps}))


def test_json_names_each_variable_as_the_source_does(treasury):
    answer, at = json.loads(Path("answer.json").read_text()), treasury.at("Treasury")
    found = {each["variable"]: (each["before"], each["after"]) for each in answer["storage"]}
    assert found.pop("due")[0] == 0
    assert found == {
        f"access_control.hasRole[PAUSER_ROLE][{YOU}]": (False, True),
        "ownable.owner": (ME, NEW_OWNER),
        "books.last.open": (False, True),
        "fee": (0, 5),
        "debt": (0, -3),
        "queue.length": (0, 3),
        "queue[2]": (0, 9),
        "grid[2][1]": (0, 4),
        "terms[7].memo": ("", "seven"),
        "terms[7].cap": (0, 70),
        "terms[7].asset": ("0x" + "00" * 20, at),
        "copies[1].cap": (0, 11),
        f'prices["ETH/USD"][{ME}]': (0, 3),
        f"powers[{YOU}]": (0, 3),
        f"allowed[{YOU}]": (False, True),
        "paused_by[PAUSER_ROLE]": (0, 1),
        "boss": ("0x" + "00" * 20, YOU),
    }
    fee = {"contract": "Treasury", "slot": "0x5", "variable": "fee", "before": 0, "after": 5}
    assert fee in answer["storage"]


def test_the_first_screen_tells_where_the_money_goes_and_who_can_do_what(handover):
    screen = lines_of(handover)[:24]
    for line in (
        "deployer -3 ETH",
        "Treasury +2 ETH",
        f"{NEW_OWNER} +1 ETH",
        "deployer keeps DEFAULT_ADMIN_ROLE in Treasury",
        "deployer loses Treasury.ownable.owner",
        f"{NEW_OWNER} gets Treasury.ownable.owner",
        f"{YOU} gets PAUSER_ROLE in Treasury",
        f"{YOU} gets Treasury.boss",
        f"{YOU} gets VETO in Treasury.powers",
        f"{YOU} gets a place in Treasury.allowed",
        "not listed: the rights in Treasury that these steps do not touch",
        "Look out",
    ):
        assert line in screen, "\n".join(screen)


def test_each_step_says_what_it_sets_adds_and_pays_and_no_view_repeats_it(handover):
    lines = lines_of(handover)
    for line in (
        "adds Treasury.debt -3 (0 -> -3, if nothing comes first)",
        "adds Treasury.fee +5 (0 -> 5, and it has to end there)",
        f"sets Treasury.powers[{YOU}] 0 -> PAY | VETO",
        "sets Treasury.due 0 -> the block's time + 60",
        f"pays Treasury -> {NEW_OWNER} 1 ETH",
    ):
        assert line in lines, "\n".join(lines)
    assert {change.view for change in handover.plan.changes} == {"fee", "owner"}
    assert "Afterwards" not in lines


def test_a_right_that_is_fixed_in_the_code_is_not_passed_over(planned):
    release = Previewed.at(planned).release
    vault = release.recipes["Vault"].build
    check = "BOSS: immutable(address)\ndef f():\n    assert msg.sender == BOSS\n"
    sources = vault.standard_input["sources"] | {"boss.vy": {"content": check}}
    builds = {**release.contracts.builds}
    builds["Vault"] = replace(vault, standard_input=vault.standard_input | {"sources": sources})
    lines = lines_of(replace(release, contracts=replace(release.contracts, builds=builds)))
    assert "not known: who is Vault.BOSS, which no slot holds and no view gives" in lines[:24]


def test_a_contract_that_sends_is_called_the_safe(handover):
    plan = handover.plan.model_copy(update={"sender_is_contract": True})
    assert "the Safe -3 ETH" in lines_of(replace(handover, plan=plan))


def test_a_step_whose_storage_was_not_predicted_says_so_on_the_first_screen(handover):
    lines = lines_of(with_step(handover, 3, storage=None, payments=None))
    assert "not known in full: ether was not predicted for step 4" in lines[:24]
    assert "deployer -3 ETH" in lines[:24]
    assert "not known in full: storage was not predicted for step 4" in lines[:24]
    assert "storage not predicted, and nor is the ether that contracts pay" in lines


def test_a_file_cannot_hide_a_write_by_saying_that_it_changes_nothing(handover):
    hidden = [each.going(each.after, each.after) for each in handover.plan.steps[2].storage]
    lines = lines_of(with_step(handover, 2, storage=hidden))
    assert f"keeps Treasury.allowed[{YOU}] true" in lines
    assert f"{YOU} keeps a place in Treasury.allowed" in lines


def test_logs_tell_the_rights_where_slots_have_no_names(handover):
    storage = [each.model_copy(update={"path": []}) for each in handover.plan.steps[4].storage]
    upgrade = StorageWrite.of(Slot(storage[0].address, min(ERC_1967)), 0, int(YOU, 16))
    step = handover.plan.steps[4].model_copy(update={"storage": [*storage, upgrade]})
    plan = handover.plan.model_copy(update={"steps": [step], "changes": []})
    lines = lines_of(replace(handover, plan=plan))
    assert f"{YOU} gets PAUSER_ROLE in Treasury" in lines
    assert f"{YOU} gets Treasury.eip1967.proxy.implementation" in lines
    assert "not known: what 2 unnamed slots of Treasury may permit" in lines


def test_a_long_list_is_folded_with_a_count_and_is_whole_in_markdown(handover):
    payees = [f"0x{number:040}" for number in range(1, 701)]
    payments = [Payment(payer=ME, payee=payee, wei=ETHER) for payee in payees]
    release = with_step(handover, 3, payments=payments)
    lines, markdown = lines_of(release), markdown_of(release)
    assert "… and 692 more payments; --markdown FILE or --json shows them all" in lines
    assert {"deployer -700 ETH", "Rights afterwards", "Look out"} <= set(lines[:24])
    assert f"{YOU} gets Treasury.boss" in lines[:48]
    folds = re.findall(r"<summary>(\d+) more lines</summary>", markdown)
    assert (folds, all(markdown.count(payee) == 2 for payee in payees)) == (["693", "692"], True)


def test_a_review_shows_a_string_whole_though_only_a_part_of_it_changes(treasury):
    treasury.send(to=treasury.at("Treasury"), data=calldata("set_title(string)", LONG_TITLE))
    new = LONG_TITLE.replace("more", "\x1b[2J")
    call = "send", "Treasury", "set_title", new, "--sender", ME, "--out", "review.json"
    shown = shiftora(*treasury.arguments(*call)).out
    assert f'Treasury.title  "{LONG_TITLE}" -> {json.dumps(new)}' in shown
    (written,) = treasury.write("submit", "review.json").json["storage"]
    assert (written["variable"], written["before"], written["after"]) == ("title", LONG_TITLE, new)


def packed_contract():
    """Its runtime code, and a directory that has it at `NEW_OWNER`."""
    folder = ROOT / "tests/fixtures/solidity_layout"
    compiled = json.loads((folder / "Packed.json").read_text())
    given = {"sources": {"Packed.sol": {"content": (folder / "Packed.sol").read_text()}}}
    layout = layout_of(Build("P", "", {}, [], b"", b"", given, layout=compiled["storageLayout"]))
    return compiled["runtime"], Directory({NEW_OWNER: "Packed"}, layout_at=lambda _: layout)


def test_solidity_is_read_through_packed_slots_arrays_and_strings(treasury):
    at, (runtime, directory) = NEW_OWNER, packed_contract()
    treasury.rpc("anvil_setCode", at, runtime)

    def changes(*call):
        hash_, tracers = treasury.send(to=at, data=calldata(*call)), (traces.CALLS, traces.CHANGES)
        answers = (
            treasury.rpc("debug_traceTransaction", hash_, it) for it in (*tracers, traces.READS)
        )
        run = Run.of(BlockTime(0, 0), traces.Trace.from_json(*answers))
        effects = Effects(traced=True, storage=predicted_writes(run, [], directory), payments=[])
        return {it["variable"]: it["after"] for it in summary_json(effects, directory)["storage"]}

    assert changes("fill(string)", "ETH/USD") == {
        "owner": ME,
        "tag": "0x12345678",
        "stage": 1,
        "total": 5,
        "rates[2]": 30,
        "signers.length": 1,
        "signers[0]": ME,
        "lots.length": 2,
        "lots[1].drift": -2,
        "lots[1].note": "a note that is too long to share a slot with its length",
        "lots[1].parts[3].size": 8,
        'prices["ETH/USD"]': 7,
        f"_roles[MINTER_ROLE].hasRole[{ME}]": True,
    }
    for title in ("short", LONG_TITLE, LONG_TITLE.replace("more", "less"), ""):
        assert changes("setTitle(string)", title) == {"title": title}


def test_a_variable_that_moves_with_the_block_leaves_those_packed_beside_it_exact():
    _, directory = packed_contract()

    def run(time, owner=ME):
        """It stores the time as `tag`."""
        storage = {Slot(NEW_OWNER, 0): (0, time << 8 * 21 | int(owner, 16))}
        return Run(BlockTime(time, 1), [], b"", 0, storage=storage)

    writes = predicted_writes(run(1), [run(2)], directory)
    expected = Effects(traced=True, storage=writes, payments=[])

    def differences(mined):
        return [it.text for it in compare(expected, mined.effects(expected), mined.when, directory)]

    assert differences(run(3)) == []
    assert YOU in "".join(differences(run(3, owner=YOU)))
    lines = effect_lines(expected, directory, unchanged=True)
    assert [line.subject for line in lines if "approximate" in line.detail] == ["Packed.tag"]


@pytest.mark.parametrize("symbol", ["ETH", "eth", "\u0415TH", "USDC", "", "A\n  pays B"])
def test_a_symbol_cannot_pass_for_ether_another_token_or_a_line(symbol):
    directory = Directory({ME: "USDC"}, tokens={YOU: Token(symbol=symbol, decimals=6)})
    shown = token_amount(2_500_000, YOU, directory)
    assert shown == f"2.5 of a token that calls itself {json.dumps(symbol)} (token {YOU})"


@pytest.mark.parametrize(("is_token", "logs_mints"), [(True, False), (True, True), (False, False)])
def test_wrapped_ether_is_counted_once_and_a_banks_deposit_is_no_token(bare, is_token, logs_mints):
    code = compile_file(ROOT / "tests/fixtures/wrapped/Wrapped.vy").init_code
    steps = Steps(bare)
    at = steps.create(code + is_token.to_bytes(32) + logs_mints.to_bytes(32))
    steps.call(at, "deposit()", value=3 * ETHER)
    steps.call(at, "withdraw(uint256)", ETHER)
    previewed = steps.previewed()
    tokens = [each for each in previewed.run.json["balances"] if each["asset"] != "ether"]
    assert tokens == [{"account": ME, "asset": at, "change": str(2 * ETHER)}] * is_token
    assert ("deployer +2 WETH (token Unknown)" in lines_of(previewed.release)) == is_token


def test_an_allowance_that_is_left_open_is_a_right_with_or_without_a_layout(planned):
    release = Previewed.at(planned).release
    plan = release.plan.model_copy(update={"steps": release.plan.steps[7:8]})
    right = "Vault gets an allowance from deployer: 0.0000000000000001 EXM (token Token)"
    assert not any("allowance from" in line for line in lines_of(release))
    assert right in lines_of(replace(release, plan=plan))
    unnamed = [each.model_copy(update={"path": []}) for each in plan.steps[0].storage]
    by_logs = with_step(replace(release, plan=plan), 0, storage=unnamed)
    assert f"{right}, less what these steps spend" in lines_of(by_logs)


def test_what_moves_with_the_block_is_marked(handover):
    moving = [Moving(word=0, follows="timestamp", at=40), Moving(word=1)]
    new = NewContract.of(YOU, b"", (100).to_bytes(32) * 2, open_bytes=64)
    (price,) = handover.plan.steps[1].storage
    path = [price.path[0], price.path[1].model_copy(update={"moves": True})]
    marks = {"by_amount": False, "approximate": True, "key_moves": True, "path": path}
    effects = Effects(
        creates=[new.model_copy(update={"arguments_moving": moving})],
        traced=True,
        storage=[price.model_copy(update=marks)],
        payments=[Payment(payer=ME, payee=YOU, wei=ETHER, approximate=True)],
    )
    loose = "approximate, and will not be compared"
    assert [line.detail for line in effect_lines(effects, handover.directory)] == [
        "is the block's time + 60",
        f"is {loose}",
        f"0 -> 3; the value is {loose}; the key depends on the block",
        f"1 ETH; the amount is {loose}",
    ]
