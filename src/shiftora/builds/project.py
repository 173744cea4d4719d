"""Where a project keeps its sources and artifacts, as its own tool's config says."""

import os
import tomllib
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from shiftora.errors import BadInput

EVM_VERSIONS = ("prague", "cancun", "shanghai", "paris", "london")
"""Those that Vyper 0.4 compiles for."""
CONFIGS = ("ape-config.yaml", "ape-config.yml", "moccasin.toml", "foundry.toml")


@dataclass(frozen=True)
class Project:
    root: Path
    source_folders: list[Path]
    artifact_folders: list[Path]
    import_folders: list[str]
    """Where Vyper looks for an import, besides the root. The last one is searched first."""
    settings: dict[str, Any]
    """Of Vyper, under the names of its flags."""
    vyper_version: str | None

    @classmethod
    def at(cls, root: Path) -> Self:
        """A folder with no config is a project too, with everything in the usual places."""
        tools = _table(_config(root / "pyproject.toml"), "tool")
        ape = _table(tools, "ape") | _config(root / CONFIGS[1]) | _config(root / CONFIGS[0])
        moccasin = _table(tools, "moccasin", "project")
        moccasin |= _table(_config(root / "moccasin.toml"), "project")
        profiles = _table(_config(root / "foundry.toml"), "profile")
        forge = _table(profiles, "default") | _table(profiles, os.getenv("FOUNDRY_PROFILE", ""))

        def folders(*names: object) -> list[Path]:
            return [root / name for name in dict.fromkeys(names) if isinstance(name, str)]

        imports = []
        if moccasin or (root / "moccasin.toml").is_file():
            lib = moccasin.get("lib", "lib")
            imports = [lib, f"{lib}/pypi", f"{lib}/github", moccasin.get("src", "src")]
        vyper = _table(ape, "vyper")
        of_forge = forge.get("evm_version") if forge.get("evm_version") in EVM_VERSIONS else None
        return cls(
            root,
            folders(ape.get("contracts_folder", "contracts"), moccasin.get("src"), forge.get("src"))
            + folders("src"),
            folders(".build", moccasin.get("out", "out"), forge.get("out", "out"), "artifacts"),
            [str(name) for name in imports if (root / str(name)).is_dir()],
            {
                "evm_version": vyper.get("evm_version") or of_forge,
                "enable_decimals": vyper.get("enable_decimals"),
            },
            str(vyper["version"]) if vyper.get("version") else None,
        )

    def sources(self) -> list[Path]:
        """The Vyper files in the folders where the project says that they are."""
        return sorted({file for folder in self.source_folders for file in folder.rglob("*.vy")})

    def other_sources(self) -> list[Path]:
        """The rest of its Vyper files. A titanoboa script may load any of them."""
        found = []
        for folder, inner, files in os.walk(self.root):
            if "pyvenv.cfg" in files:
                inner.clear()
            inner[:] = [name for name in inner if name[0] != "." and name != "node_modules"]
            found += [Path(folder, name) for name in files if name.endswith(".vy")]
        return sorted({*found} - {*self.sources()})

    def sources_named(self, name: str) -> list[Path]:
        return [file for file in self.sources() if file.stem == name] or [
            file for file in self.other_sources() if file.stem == name
        ]


def _config(file: Path) -> dict[str, Any]:
    if not file.is_file():
        return {}
    import yaml  # slow to load, and most commands read no config

    try:
        text = file.read_text("utf-8-sig")
        return _table(tomllib.loads(text) if file.suffix == ".toml" else yaml.safe_load(text))
    except (OSError, ValueError, yaml.YAMLError) as error:
        # YAML's own message quotes the line, which may hold a node's URL.
        mark = getattr(error, "problem_mark", None)
        why = f"line {mark.line + 1} is not valid YAML" if mark else error
        raise BadInput(f"cannot read {file}: {why}") from None


def _table(config: object, *keys: str) -> dict[str, Any]:
    for key in keys:
        config = config.get(key) if isinstance(config, dict) else None
    return dict(config) if isinstance(config, dict) else {}
