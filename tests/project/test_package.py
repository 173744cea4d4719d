"""The package as a stranger gets it: in a new environment, far from the checkout."""

import json
import os
import re
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from shiftora.workflows.local_chain import serving
from tests.support.programs import ROOT, unavailable
from tests.support.project import CONTRACTS

pytestmark = pytest.mark.xdist_group("package")


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def pip(programs, *args):
    """Ours, for another environment, as installing a pip there takes seconds."""
    return run(sys.executable, "-m", "pip", "--python", programs / "python", *args)


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    run(sys.executable, "-m", "build", "--wheel", "--outdir", folder, ROOT)
    return next(folder.glob("*.whl"))


@pytest.fixture(scope="module")
def programs(tmp_path_factory, wheel):
    """An environment's bin folder, with the wheel and the locked versions of what it asks for."""
    folder = tmp_path_factory.mktemp("stranger")
    pins = re.findall(r"(?m)^(\w[^\\\n]*)", (ROOT / "requirements/runtime.txt").read_text())
    (folder / "pins.txt").write_text("\n".join(pins))
    run(sys.executable, "-m", "venv", "--without-pip", folder)
    pip(folder / "bin", "install", "--no-compile", "--constraint", folder / "pins.txt", wheel)
    return folder / "bin"


def rehearses(programs, folder):
    alone = {"PATH": str(programs), "HOME": str(folder)}
    return "All 8 writes matched" in run(programs / "shiftora", "rehearse", cwd=folder, env=alone)


def test_wheel_carries_every_file_of_the_package(wheel):
    files = (path for path in (ROOT / "src").rglob("*.*") if "__pycache__" not in path.parts)
    assert {str(path.relative_to(ROOT / "src")) for path in files} <= {
        *zipfile.ZipFile(wheel).namelist()
    }


def test_wheel_rehearses_with_no_ape_compiler_or_node(programs, tmp_path):
    assert not re.search(r"(?im)^(eth.ape|vyper|web3)=", pip(programs, "freeze"))
    assert rehearses(programs, tmp_path)


def test_wheel_has_what_every_module_imports(programs):
    script = """if True:
        import pkgutil, shiftora
        print(shiftora.predict.__name__)
        for module in pkgutil.walk_packages(shiftora.__path__, "shiftora."):
            if not module.name.endswith(("__main__", "kafka", "rabbitmq")):  # those two are extras
                __import__(module.name)
    """
    assert run(programs / "python", "-I", "-c", script) == "predict\n"


def test_wheel_deploys_sends_to_and_verifies_a_project_of_its_users(programs, tmp_path):
    shutil.copytree(CONTRACTS, tmp_path / "contracts")
    (tmp_path / "bin").mkdir()
    alone = {"PATH": str(tmp_path / "bin"), "SHIFTORA_HOME": os.environ["SHIFTORA_HOME"]}

    def attempt(*args):
        command = [programs / "shiftora", *args, "--json"]
        return subprocess.run(command, cwd=tmp_path, env=alone, capture_output=True, text=True)

    def shiftora(*args):
        done = attempt(*args)
        assert done.returncode == 0, done.stdout + done.stderr
        return json.loads(done.stdout)

    assert "pip install vyper" in attempt("preview", "contracts/Token.vy").stderr
    (tmp_path / "bin/vyper").symlink_to(Path(sys.executable).with_name("vyper"))
    with serving(0) as (port, _):
        alone["SHIFTORA_RPC"] = f"http://127.0.0.1:{port}"
        token = shiftora("preview", "contracts/Token.vy", "--args", '{"Token": ["T", "T", 100]}')
        args = {"Token": ["T", "T", 100], "Vault": [token["contracts"]["Token"]["address"]]}
        files = ("contracts/Token.vy", "contracts/Vault.vy")
        digest = shiftora("preview", *files, "--args", json.dumps(args), "--out", "preview.json")[
            "digest"
        ]
        manifest = shiftora("deploy", "preview.json", "--authorize", digest, "--out", "mine.json")

        shutil.rmtree(tmp_path / "contracts")
        (tmp_path / "bin/vyper").unlink()
        alone["SHIFTORA_DEPLOYMENT"] = "mine.json"
        assert "insufficient allowance" in attempt("send", "Vault", "deposit", "30", "--yes").stderr
        vault = manifest["contracts"]["Vault"]["address"]
        shiftora("send", "Token", "approve", vault, "40", "--yes", "--out", "records/1.json")
        sent = shiftora("send", "Vault", "deposit", "30", "--yes", "--out", "records/2.json")
        assert [event["name"] for event in sent["actual_events"]] == [
            "Approval",
            "Transfer",
            "Deposited",
        ]
        assert len(shiftora("verify", "mine.json", "records", "--strict")["results"]) == 3
    stored = "".join(path.read_text() for path in tmp_path.rglob("*.json"))
    assert not [place for place in (tmp_path, sys.prefix, "site-packages") if str(place) in stored]


def test_install_from_a_git_url_rehearses(programs, tmp_path):
    if not (ROOT / ".git").exists():
        unavailable("this is not a git checkout")
    pip(programs, "install", "--force-reinstall", "--no-deps", f"git+{ROOT.as_uri()}")
    assert rehearses(programs, tmp_path)


def test_help_imports_no_chain_library():
    timings = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "shiftora", "--help"],
        capture_output=True,
        text=True,
    )
    assert "rehearse" in timings.stdout
    assert not re.findall(r"\| +(?:eth\w*|pydantic|rich|requests)$", timings.stderr, re.MULTILINE)
