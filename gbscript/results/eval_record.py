"""eval.json: an evaluation's settings, its episodes and their means."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ConfigDict, FiniteFloat, TypeAdapter, ValidationError, model_validator

from gbscript.errors import InvalidInput
from gbscript.language.diagnostics import shown_path
from gbscript.results.folder import written_whole

SUMMARY = "eval.json"
FORMAT = 2
SCRIPTS_PLAYER = "the script's player"
Row = dict[str, Any]
_SCORES = TypeAdapter(list[dict[str, FiniteFloat]])


class EvalRecord(BaseModel):
    """An eval.json. No time is in it, so an evaluation that was resumed equals one that ran through.

    A field with a default is one that earlier files lack. Where the default is None, the setting is unknown.
    """

    model_config = ConfigDict(strict=True)

    format: int = 1
    gbscript: str | None = None
    name: str
    status: str
    command: str | None = None
    script: dict[str, str] | None = None
    """Its `path`, and the `sha256` of it and of the files that it includes, uses and reads."""
    files: dict[str, str] | None = None
    """A digest of each file of the script and of the game, by its path from the script's folder."""
    variables: dict[str, Any] | None = None
    clock: str | None = None
    timeout_scale: float | None = None
    player: str = SCRIPTS_PLAYER
    model: dict[str, Any] | None
    seeds: list[int] = []
    planned: int
    episodes: list[Row]
    errors: list[Row]
    proportions: list[str] = []
    means: dict[str, dict[str, Any]]

    @model_validator(mode="after")
    def _whole_rows(self) -> EvalRecord:
        for row in (*self.episodes, *self.errors):
            if not isinstance(row.get("seed"), int):
                raise ValueError(f"'{row.get('seed')}' is no seed")
            if not isinstance(folder := row.get("folder"), str) or "/" in folder or folder in ("", ".", ".."):
                raise ValueError(f"'{folder}' is no folder of an episode")
        _SCORES.validate_python([{name: row.get(name) for name in self.means} for row in self.episodes], strict=True)
        return self

    def write(self, folder: Path) -> None:
        with written_whole(folder / SUMMARY) as path:
            path.write_text(json.dumps(self.model_dump(), indent=1) + "\n")


def read_evaluation(path: Path) -> EvalRecord:
    """Reads an eval.json of any format, given the file or its folder."""
    file = path / SUMMARY if path.is_dir() else path
    try:
        data = json.loads(file.read_bytes())
        if isinstance(data, dict) and isinstance(stated := data.get("format"), int) and stated > FORMAT:
            raise InvalidInput(f"{shown_path(file)} has format {stated}, from a later gbscript")
        record = EvalRecord.model_validate(data)
    except OSError as error:
        raise InvalidInput(f"cannot read {shown_path(file)}: {error.strerror}") from None
    except (ValueError, RecursionError) as error:
        cause = str(error)
        if isinstance(error, ValidationError):
            first = error.errors()[0]
            cause = ": ".join([*map(str, first["loc"]), first["msg"]])
        raise InvalidInput(f"{shown_path(file)} is not an evaluation that gbscript wrote: {cause}") from None
    if "player" not in record.model_fields_set:
        named = record.model.get("name") if record.model else (record.variables or {}).get("player")
        record.player = named if isinstance(named, str) else SCRIPTS_PLAYER
    return record
