"""The type of every flag or argument that names a file or a folder."""

import os
from pathlib import Path
from typing import Any

import click

from shiftora.files import typed_path


class TypedPath(click.Path):
    def convert(
        self,
        value: str | os.PathLike[str],
        param: click.Parameter | None,
        ctx: click.Context | None,
    ) -> Any:
        return super().convert(typed_path(value), param, ctx)


PATH = TypedPath(path_type=Path, readable=False)
FOLDER = TypedPath(path_type=Path, file_okay=False)
