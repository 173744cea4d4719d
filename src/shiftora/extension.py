"""The one door from the core to the games, which lie above it and may be deleted."""

import importlib
from pathlib import Path
from typing import Any

FOLDER = Path(__file__).with_name("games")


def load(module: str, name: str, otherwise: Any = None) -> Any:
    """Something that the games supply, or `otherwise` if they are not there."""
    if not (FOLDER / "__init__.py").is_file():
        return otherwise
    return getattr(importlib.import_module(f"shiftora.{FOLDER.name}.{module}"), name)
