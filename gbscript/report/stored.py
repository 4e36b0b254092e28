"""Reads the files that pages are rendered from, and names the fault in a file that is damaged."""

from __future__ import annotations

import contextlib
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from gbscript.errors import InvalidInput
from gbscript.language.diagnostics import shown_path
from gbscript.results.folder import RECORD
from gbscript.results.record import FORMAT, Entry


def read_json(path: Path) -> Any:
    try:
        return json.loads(path.read_bytes())
    except (FileNotFoundError, NotADirectoryError):
        hint = "name the results folder of a run, a suite or an evaluation"
        raise InvalidInput(f"there is no {shown_path(path)}", hint) from None
    except OSError as error:
        raise InvalidInput(f"cannot read {shown_path(path)}: {error.strerror}") from None
    except (ValueError, RecursionError) as error:
        raise InvalidInput(f"{shown_path(path)} is not valid JSON: {error}") from None


def read_record(folder: Path) -> Entry:
    record, path = read_json(folder / RECORD), shown_path(folder / RECORD)
    if not isinstance(record, dict) or "format" not in record:
        raise InvalidInput(f"{path} is not the record of a run")
    if record["format"] != FORMAT:
        raise InvalidInput(f"{path} has format {record['format']}, and this gbscript reads format {FORMAT}")
    with naming_damage(folder / RECORD):
        return _with_later_fields(record)


def _with_later_fields(record: Entry) -> Entry:
    """Gives a record the fields that format 1 has gained since its first files were written."""
    if "has_secrets" not in record:
        record["has_secrets"] = "***" in str(record)
        if record.get("status") == "running":  # programs were listed only when a run ended
            logs = [file["path"] for file in record["files"] if file["path"].startswith("logs/")]
            unknown: Entry = {"command": [], "exit_code": None, "log_tail": None}
            record["programs"] = [unknown | {"name": Path(log).stem.partition("-")[2], "log": log} for log in logs]
    return {"clock": {"virtual": False, "seed": None}} | record


@contextlib.contextmanager
def naming_damage(path: Path) -> Iterator[None]:
    """Turns the errors that come of a missing or mistyped field into an InvalidInput that names the file."""
    from jinja2 import UndefinedError

    try:
        yield
    except (UndefinedError, LookupError, TypeError, ValueError, AttributeError, ArithmeticError) as error:
        fault = f"it lacks {error}" if isinstance(error, KeyError) else error
        raise InvalidInput(f"{shown_path(path)} is damaged: {fault}") from None
