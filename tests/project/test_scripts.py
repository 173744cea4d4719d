"""The Ape scripts, run by Ape."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

from tests.support.anvil import anvil
from tests.support.cli import shiftora
from tests.support.programs import ROOT


def ape_run(*args, folder=ROOT, command="run"):
    programs = Path(sys.executable).parent
    path = f"{programs}{os.pathsep}{os.environ['PATH']}"
    line = [programs / "ape", command, *args]
    return subprocess.run(
        line, cwd=folder, env=os.environ | {"PATH": path}, capture_output=True, text=True
    )


def test_bare_ape_test_is_the_contract_suite():
    listed = ape_run("--collect-only", "-q", command="test").stdout.splitlines()
    assert {line.rsplit("/", 1)[0] for line in listed if "::" in line and "[" not in line} == {
        "tests/contracts"
    }


def test_ape_script_command_and_committed_example_give_one_preview(tmp_path):
    assert ape_run("deploy", "--out", tmp_path / "ape.json").returncode == 0
    shiftora("preview", "--out", tmp_path / "ours.json")
    paths = tmp_path / "ape.json", tmp_path / "ours.json", ROOT / "deployments/example-preview.json"
    assert len({path.read_text() for path in paths}) == 1


def test_ape_script_takes_its_node_from_an_ape_network_choice(tmp_path):
    with anvil() as url:
        flags = "--network", f"ethereum:local:{url}", "--sender", "dev0"
        ape_run("deploy", *flags, "--out", tmp_path / "preview.json")
    assert json.loads((tmp_path / "preview.json").read_text())["chain_id"] == 31337


def test_ape_script_verifies_a_record_and_reports_a_fault_in_one_line():
    good = ape_run("verify", "tests/fixtures/record-v1.json")
    assert (good.returncode, good.stdout.split(":")[0]) == (0, "matched")
    bad = ape_run("verify", "README.md")
    assert (bad.returncode, bad.stderr.count("\n")) == (2, 1)


def test_ape_script_previews_a_contract_under_contracts_by_its_name(tmp_path):
    shutil.copytree(ROOT / "scripts", tmp_path / "scripts")
    shutil.copy(ROOT / "ape-config.yaml", tmp_path)
    (tmp_path / "contracts/mine").mkdir(parents=True)
    shutil.copy(ROOT / "tests/fixtures/project/contracts/Counter.vy", tmp_path / "contracts/mine")
    run = ape_run("deploy", "Counter", "--args", '{"Counter": [5]}', "--json", folder=tmp_path)
    assert run.returncode == 0, run.stderr
    assert list(json.loads(run.stdout)["contracts"]["Counter"]["arguments"].values()) == [5]
