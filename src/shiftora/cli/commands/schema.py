"""`shiftora schema`: JSON Schema, generated from the models and their docstrings."""

import ast
import inspect
from itertools import pairwise
from typing import Any

import click
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue
from pydantic_core import core_schema

from shiftora.cli import answers
from shiftora.cli.views.terminal import print_json
from shiftora.evidence.checks import MEANINGS
from shiftora.evidence.document import VERSION, Document, Part
from shiftora.evidence.manifest import Manifest
from shiftora.evidence.plan import Plan
from shiftora.evidence.record import Record
from shiftora.workflows.send.journal import Entries

MODELS: dict[str, type[Part]] = {
    "plan": Plan,
    "record": Record,
    "manifest": Manifest,
    "journal": Entries,
    "preview-answer": answers.PreviewAnswer,
    "verdict-answer": answers.VerdictAnswer,
    "list-answer": answers.ListAnswer,
    "audit-answer": answers.AuditAnswer,
    "call-answer": answers.CallAnswer,
}
_FRAMING = {"format": {"type": "string", "pattern": r"^shiftora\."}, "version": {"const": VERSION}}
_DIGEST = {
    "type": "string",
    "description": "Keccak-256 of the other keys, as compact ASCII JSON with sorted keys.",
}


@click.command()
@click.argument("name", type=click.Choice(list(MODELS)))
def schema(name: str) -> None:
    """Print the JSON Schema of a stored file, or of what a command prints with --json.

    A review and a preview are each a plan. `deploy --json` prints the manifest.
    """
    found = MODELS[name].model_json_schema(mode="serialization", schema_generator=_Generator)
    print_json({"$schema": _Generator.schema_dialect} | found)


class _Generator(GenerateJsonSchema):
    def field_title_should_be_set(self, schema: Any) -> bool:
        return False

    def default_schema(self, schema: core_schema.WithDefaultSchema) -> JsonSchemaValue:
        return self.generate_inner(schema["schema"])

    def ser_schema(self, schema: Any) -> JsonSchemaValue | None:
        """Wei, words and bytes are written as text. `model_schema` sees to a document's framing."""
        return {"type": "string"} if schema["type"] == "function-plain" else None

    def model_schema(self, schema: core_schema.ModelSchema) -> JsonSchemaValue:
        found, model = super().model_schema(schema), schema["cls"]
        keys = found["properties"]
        for name, text in _descriptions(model).items():
            if name in keys:
                keys[name]["description"] = text
        if "checks" in keys:
            keys["checks"]["description"] = " ".join(f"`{n}`: {m}." for n, m in MEANINGS.items())
        if issubclass(model, Document):
            found["properties"] = _FRAMING | keys | ({"digest": _DIGEST} if model.SEALED else {})
        return found


def _descriptions(model: type) -> dict[str, str]:
    """The docstring under each field. pydantic can read these, but only at every start-up."""
    found = {}
    for each in (
        each for each in reversed(model.__mro__) if each.__module__.startswith("shiftora")
    ):
        (definition,) = ast.parse(inspect.getsource(each)).body
        assert isinstance(definition, ast.ClassDef)
        for pair in pairwise(definition.body):
            match pair:
                case ast.AnnAssign(ast.Name(name)), ast.Expr(ast.Constant(str(text))):
                    found[name] = " ".join(text.split()).replace("None", "null")
    return found
