"""Where a release's files are kept. Each record is named by its transaction's hash."""

from pathlib import Path

from shiftora.evidence.record import Record
from shiftora.workflows.store import documents

_SUFFIX = "-records"
_FOLDER = Path("deployments")


def default_preview(chain_id: int) -> Path:
    return _FOLDER / f"preview-{chain_id}.json"


def default_manifest(chain_id: int) -> Path:
    return _FOLDER / f"{chain_id}.json"


def record_file(folder: Path, transaction_hash: str) -> Path:
    return folder / f"{transaction_hash}.json"


def records_beside(manifest: Path) -> Path:
    return manifest.with_name(manifest.stem + _SUFFIX)


def record_beside(manifest: Path, transaction_hash: str) -> Path:
    return record_file(records_beside(manifest), transaction_hash)


def reserve_record(out: Path | None) -> None:
    if out:
        documents.reserve(Record.KIND, out)


def manifest_beside(record: Path) -> Path | None:
    """The manifest whose folder of records holds this file, if there is one."""
    folder = record.absolute().parent
    if not folder.name.endswith(_SUFFIX):
        return None
    manifest = folder.with_name(folder.name.removesuffix(_SUFFIX) + ".json")
    return manifest if manifest.is_file() else None
