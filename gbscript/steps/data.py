"""Reading, writing and naming data."""

from __future__ import annotations

import importlib
import json
import shutil
from collections.abc import Iterable, Mapping
from typing import Annotated, Any

from pydantic import Field, model_validator

from gbscript.errors import InvalidInput
from gbscript.language import limits
from gbscript.language.diagnostics import error_at, shown_path
from gbscript.language.files import read_text
from gbscript.language.tables import read_table
from gbscript.language.templates import Text as TextTemplate
from gbscript.language.values import Row, as_text, size_of
from gbscript.step_api.arguments import Condition, Deferred, InputPath, OutputPath, Phrase, Phrases, Text
from gbscript.step_api.base import PureStep, Step
from gbscript.step_api.context import Context, Flow


class ReadTable(PureStep):
    """Reads a table saved with commas, semicolons, tabs or spaces. Titles, comments and blank rows are passed over.

    Gives the rows, as mappings with numbers typed and empty cells null.
    """

    path: InputPath
    """The file."""
    columns: Annotated[list[Phrase], Field(min_length=1)] | None = None
    """The columns' names, in the file's order unless its header has them. By default the header's, in lower case."""
    require: Condition | None = None
    """What must hold for each `row`. One that fails it is reported with its file and line."""
    min_rows: Annotated[int, Field(ge=0)] = 0
    """The fewest rows that it may have."""
    text: Phrases = []  # noqa: RUF012
    """Columns that stay text, whatever they look like."""
    separator: Annotated[str, Field(min_length=1, max_length=1)] | None = None
    """The character between cells; by default the one that most lines have."""
    header: bool | None = None
    """With `columns`: whether a header stands above the rows. Needed only where the file leaves that in doubt."""

    @model_validator(mode="after")
    def _has_names(self) -> ReadTable:
        if self.header is False and not self.columns:
            raise ValueError("a table with no header needs columns")
        return self

    @classmethod
    def inner_names(cls, arguments: Mapping[str, Any]) -> Iterable[str]:
        return ["row"]

    def run(self, ctx: Flow) -> list[Row]:
        rows = read_table(self.path, self.columns, self.separator, self.text, self.header)
        if len(rows) < self.min_rows:
            raise InvalidInput(
                f"{shown_path(self.path)} has {len(rows) or 'no'} rows; it needs {self.min_rows} or more"
            )
        if self.require is None:
            return rows
        for row in rows:
            try:
                fault = None if ctx.evaluate(self.require, row=row) else "is false"
            except InvalidInput as error:
                fault = f"fails: {error.message}"
            if fault:
                template = self.require.template
                rule = template.source if isinstance(template, TextTemplate) else "require"
                values = ", ".join(f"{name} {json.dumps(value, ensure_ascii=False)}" for name, value in row.items())
                raise error_at(row.position, f"bad row: {values}", f"at {template.position}, {rule} {fault}")
        return rows


class ReadText(PureStep):
    """Reads a text file. For JSON, pass the result to `from_json`.

    Gives the text.
    """

    path: InputPath
    """The file."""

    def run(self, ctx: Flow) -> str:
        return read_text(self.path, 5 * limits.VALUE_ITEMS)


class Write(Step):
    """Writes a file."""

    one_of = ("text", "json", "csv", "template")
    exclusive = (one_of,)
    needs_display = False

    path: OutputPath
    """The file."""
    text: Text | None = None
    """Text, written as it is."""
    json_: Any = Field(None, alias="json")
    """Any value."""
    csv: list[Any] | None = None
    """Rows: lists, or mappings whose keys make the header. A formula gets a `'`, which `read_table` takes off."""
    columns: list[Phrase] | None = None
    """The header for `csv`, and the order of its columns."""
    template: InputPath | None = None
    """A Jinja2 file that sees the script's names. HTML and XML are escaped; filters `lua`, `shell`, `tojson` quote."""
    executable: bool = False
    """Lets it be run as a program."""

    @classmethod
    def prepare(cls, ctx: Context, arguments: Mapping[str, Any]) -> None:
        importlib.import_module("gbscript.language.documents")

    def run(self, ctx: Context) -> None:
        from gbscript.language import documents

        if self.template:
            text = documents.render(self.template, ctx.names, self.path.suffix)
        elif self.csv is not None:
            text = documents.to_csv(self.csv, self.columns)
        elif self.text is not None:
            text = self.text
        else:
            text = json.dumps(self.json_, indent=2, ensure_ascii=False) + "\n"
        with ctx.output(self.path) as path:
            path.write_bytes(text.encode(errors="replace"))
            if self.executable:
                path.chmod(0o755)


class Copy(Step):
    """Copies a file or a folder, byte for byte."""

    needs_display = False

    from_: InputPath = Field(alias="from")
    """What to copy."""
    to: OutputPath | None = None
    """The copy's path; by default the same name in the results folder."""

    def run(self, ctx: Context) -> None:
        target = self.to or ctx.out / self.from_.name
        for file in [f for f in self.from_.rglob("*") if f.is_file()] if self.from_.is_dir() else [self.from_]:
            with ctx.output(target / file.relative_to(self.from_)) as path:
                shutil.copyfile(file, path)
                path.chmod(file.stat().st_mode | 0o200)


class Set(PureStep, extra="allow"):
    """Names values for the rest of the script. A value may use the names before it: `set: {a: 1, b: "${a + 1}"}`."""

    __pydantic_extra__: dict[str, Deferred]

    @classmethod
    def assigned_names(cls, arguments: Mapping[str, Any]) -> Iterable[str]:
        return list(arguments)

    def run(self, ctx: Flow) -> None:
        for name, deferred in self.__pydantic_extra__.items():
            size_of(value := ctx.evaluate(deferred))
            ctx.assign(name, value)


class Say(Step):
    """Shows a line to whoever watches the run, and keeps it in the record."""

    needs_display = False

    text: Any
    """The line, or any value."""

    def run(self, ctx: Context) -> None:
        ctx.say(as_text(self.text))
