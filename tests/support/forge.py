"""A real `forge`. It compiles through npm's `solc`, so that it need download no compiler."""

import os
import shutil
import subprocess

from filelock import FileLock

from tests.support.programs import TOOLS, foundry, npm_package, unavailable

SOLC_VERSION = "0.8.30"

# soljson.js is the whole compiler, and needs none of the package's dependencies.
_SOLC = """#!/usr/bin/env node
const solc = require("./soljson.js");
if (process.argv.includes("--version")) {
  const version = solc.cwrap("solidity_version", "string", [])();
  console.log(`solc, the solidity compiler commandline interface\\nVersion: ${version}`);
} else {
  const compile = solc.cwrap("solidity_compile", "string", ["string", "number", "number"]);
  console.log(compile(require("fs").readFileSync(0, "utf8"), 0, 0));
}
"""


def environment():
    """The environment variables under which `forge` runs, with no compiler named by a project."""
    if not shutil.which("node"):
        unavailable("npm's solc needs node, which is not installed")
    solc = npm_package("solc", SOLC_VERSION, "soljson.js") / "solc"
    with FileLock(TOOLS / "solc.lock", timeout=280):
        if not solc.exists() or solc.read_text() != _SOLC:
            solc.write_text(_SOLC)
            solc.chmod(0o755)
    return {
        "PATH": os.pathsep.join([str(foundry("forge").parent), os.environ["PATH"]]),
        "FOUNDRY_SOLC": str(solc),
        "FOUNDRY_OFFLINE": "true",
    }


def run_forge(project, *arguments):
    """Run `forge` in the folder `project`, and return what it printed. It has to succeed."""
    command, env = ["forge", *map(str, arguments)], os.environ | environment()
    ran = subprocess.run(command, cwd=project, env=env, capture_output=True, text=True)
    assert ran.returncode == 0, ran.stdout + ran.stderr
    return ran.stdout
