"""The package as a stranger gets it: in a new environment, far from the checkout."""

import re
import subprocess
import sys
import zipfile

import pytest

from tests.support.programs import ROOT, unavailable

pytestmark = pytest.mark.xdist_group("package")


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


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
    run(sys.executable, "-m", "venv", folder)
    run(folder / "bin/pip", "install", "--no-compile", "--constraint", folder / "pins.txt", wheel)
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
    assert not re.search(r"(?im)^(eth.ape|vyper|web3)=", run(programs / "pip", "freeze"))
    assert rehearses(programs, tmp_path)


def test_wheel_has_what_every_command_imports(programs):
    script = "from shiftora.cli import main as m\n" + (
        "for table in (m.COMMANDS, *m.GAME_COMMANDS.values()):\n"
        "    for where, _ in table.values():\n"
        "        __import__('shiftora.cli.commands.' + where.split(':')[0])\n"
        "print(__import__('shiftora').predict.__name__)"
    )
    assert run(programs / "python", "-I", "-c", script) == "predict\n"


def test_install_from_a_git_url_rehearses(programs, tmp_path):
    if not (ROOT / ".git").exists():
        unavailable("this is not a git checkout")
    run(programs / "pip", "install", "--force-reinstall", "--no-deps", f"git+{ROOT.as_uri()}")
    assert rehearses(programs, tmp_path)


def test_help_imports_no_chain_library():
    timings = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "shiftora", "--help"],
        capture_output=True,
        text=True,
    )
    assert "rehearse" in timings.stdout
    assert not re.findall(r"\| +(?:eth\w*|pydantic|rich|requests)$", timings.stderr, re.MULTILINE)
