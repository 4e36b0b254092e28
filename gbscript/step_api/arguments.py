"""The types of step arguments. A field's type says how its YAML is read, checked and documented."""

from __future__ import annotations

import os
import re
import shlex
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Protocol

from pydantic import BeforeValidator, ValidationInfo, WrapValidator
from pydantic_core import PydanticCustomError, core_schema

from gbscript.devices import Devices
from gbscript.errors import InvalidInput
from gbscript.geometry import Box
from gbscript.language import durations
from gbscript.language.patterns import compile_pattern
from gbscript.language.templates import Template
from gbscript.language.values import GivenText, Unknown, as_text, brief, has_unknown
from gbscript.pads.layout import split_name
from gbscript.x11.keysyms import parse_chord


class Places(Protocol):
    """Where relative paths lead, and which devices there are. It is the context in which arguments are validated."""

    @property
    def devices(self) -> Devices: ...

    def input(self, path: Path) -> Path: ...

    def output(self, path: Path) -> Path: ...


_SCALAR = {"type": ["string", "number", "boolean"]}


@dataclass(frozen=True, eq=False)
class Kind:
    """Marks an annotation as a kind of argument: its name in the reference, its conversion and its schema."""

    name: str
    convert: Callable[[Any, Places | None], Any]
    schema: dict[str, Any] | None = None

    def _validate(self, value: Any, info: ValidationInfo) -> Any:
        try:
            if has_unknown(value):
                raise InvalidInput("not known yet")
            return self.convert(value, info.context)
        except InvalidInput as error:
            raise PydanticCustomError("argument", "{text}", {"text": error.message, "hint": error.hint}) from None

    def __get_pydantic_core_schema__(self, source: Any, handler: Any) -> core_schema.CoreSchema:
        return core_schema.with_info_plain_validator_function(self._validate)

    def __get_pydantic_json_schema__(self, schema: Any, handler: Any) -> dict[str, Any]:
        return dict(self.schema or _SCALAR)


class _Opaque:
    """A value that the checker builds and validation passes through."""

    @classmethod
    def __get_pydantic_core_schema__(cls, source: Any, handler: Any) -> core_schema.CoreSchema:
        return core_schema.is_instance_schema(cls)

    @classmethod
    def __get_pydantic_json_schema__(cls, schema: Any, handler: Any) -> dict[str, Any]:
        return {"x-steps": True} if cls is Steps else {}


class Steps(_Opaque):
    """A list of steps inside a step, which runs them with `ctx.run_steps`."""


class Included(_Opaque):
    """Another script, checked along with the one that names it."""


class Defined:
    """The steps of one entry of a script's `define`, which `ctx.call` runs."""


@dataclass(frozen=True)
class Deferred(_Opaque):
    """A value that its step works out when and as often as it likes, with `ctx.evaluate`."""

    template: Template


DEFERRED_IF_INNER = WrapValidator(lambda value, others: value if isinstance(value, Deferred) else others(value))
"""Marks an argument that arrives as a Deferred if it uses a name that its step or that step's nested steps make."""


class Condition(Deferred):
    """A deferred expression that is taken as true or false."""

    @property
    def source(self) -> str:
        """The condition as the script spells it."""
        return getattr(self.template, "source", "the condition")

    def values(self, names: Mapping[str, Any]) -> list[str]:
        """Returns a line for each name in the condition, with its value."""
        used = dict.fromkeys(name for expression in self.template.expressions() for name in expression.names)
        return [f"{name} is {brief(names.get(name), 200)}" for name in used]


def _text(value: Any, _: object = None) -> str:
    if value is None or isinstance(value, list | dict):
        raise InvalidInput(f"expected text, not {brief(value)}")
    return str(as_text(value))  # a step gets plain text, never a subclass such as GivenText


def _phrase(value: Any, _: object = None) -> str:
    if not (text := _text(value)):
        raise InvalidInput("the text is empty")
    return text


def read_chord(value: Any, places: Places | None) -> tuple[str, ...]:
    chord = parse_chord(_phrase(value))
    for index, _ in filter(None, map(split_name, chord)):
        if places:
            places.devices.require_pad(index)
    return chord


def _duration(value: Any, _: object) -> float:
    if (seconds := durations.parse_duration(value)) < 0:
        raise InvalidInput(f"the duration {value} is negative")
    return seconds


def _path(value: Any) -> Path:
    if "\0" in (text := _phrase(value)):
        raise InvalidInput("a path cannot hold a null character")
    path = Path(os.path.expanduser(text))
    return path.absolute() if isinstance(value, GivenText) and os.path.exists(path) else path


def _input_path(value: Any, places: Places | None) -> Path:
    path = _path(value)
    try:
        return places.input(path) if places else path
    except InvalidInput:
        if places and isinstance(value, GivenText):
            return places.input(path.absolute())  # names the place at which the user expects the file
        raise


def _sound(value: Any, places: Places | None) -> Path | bool:
    if places:
        places.devices.require_sound()
    if (word := _phrase(value).lower()) == "false":
        raise InvalidInput("sound cannot be false", "for silence, write {sound: true, gone: true}")
    if word == "true":
        return True
    path = _input_path(value, places)
    if places:
        from gbscript.sound.search import load_sound

        load_sound(path)
    return path


def _expected_path(value: Any, places: Places | None) -> Path:
    try:
        return _input_path(value, places)
    except InvalidInput:
        return _path(value).absolute() if isinstance(value, GivenText) else _path(value)


def _output_path(value: Any, places: Places | None) -> Path:
    path = Path(os.path.normpath(_path(str(value) if isinstance(value, GivenText) else value)))
    if path.parts[:1] == ("..",):
        raise InvalidInput(f"{value} climbs out of the results folder", "an absolute path may lie anywhere")
    return places.output(path) if places else path


def _command(value: Any, _: object) -> list[str]:
    try:
        words = value if isinstance(value, list) else shlex.split(_text(value))
    except ValueError as error:
        raise InvalidInput(f"cannot split the command into words: {error}") from None
    if not words:
        raise InvalidInput("the command is empty")
    # Programs start in the results folder, where a path from the user's command line would lead nowhere.
    given = (isinstance(w, GivenText) and (os.path.isfile(w) or ("/" in w and os.path.exists(w))) for w in words)
    return [os.path.abspath(word) if is_path else _text(word) for word, is_path in zip(words, given, strict=True)]


def _pixels(value: Any, fields: str, wanted: str) -> list[int]:
    numbers = [value.get(field) for field in fields] if isinstance(value, dict) else value
    if isinstance(numbers, list) and len(numbers) == len(fields):  # noqa: SIM102
        if all(isinstance(n, int | float) and not isinstance(n, bool) and abs(n) < 2**15 for n in numbers):
            return [round(number) for number in numbers]
    raise InvalidInput(f"expected {wanted} or the result of a find, not {brief(value)}")


def _point(value: Any, _: object) -> tuple[int, int]:
    x, y = _pixels(value, "xy", "[x, y]")
    return x, y


def _region(value: Any, _: object) -> Box:
    box = Box(*_pixels(value.get("box", value) if isinstance(value, dict) else value, "xywh", "[x, y, w, h]"))
    if box.w <= 0 or box.h <= 0:
        raise InvalidInput(f"the region {list(box)} is empty", "its last two numbers are a width and a height")
    return box


def _colour(value: Any, _: object) -> tuple[int, ...]:
    if isinstance(value, list) and len(value) == 3 and all(isinstance(c, int) and 0 <= c < 256 for c in value):
        return tuple(value)
    if match := re.fullmatch(r"(?:#|0x)?([0-9a-f]{6})", as_text(value), re.IGNORECASE):
        return tuple(bytes.fromhex(match[1]))
    raise InvalidInput(f"{brief(value)} is not a colour", 'write "#ff8800", in quotes, or [255, 136, 0]')


def _name(value: Any, _: object) -> str:
    if not (isinstance(value, str) and value.isidentifier()):
        raise InvalidInput(f"{brief(value)} cannot be a name", "use letters, digits and _")
    return value


def _program(value: Any, _: object) -> int:
    if not (isinstance(value, dict) and isinstance(value.get("pid"), int)):
        raise InvalidInput(f"{brief(value)} is not a launched program", "name one with `launch: {as: NAME}`")
    return int(value["pid"])


def _numbers(count: int) -> dict[str, Any]:
    items = {"type": "array", "items": {"type": "number"}, "minItems": count, "maxItems": count}
    return {"anyOf": [items, {"type": "object"}]}


def listed(value: Any) -> Any:
    return value if isinstance(value, list | Unknown) else [value]


_DURATION = {"type": "string", "pattern": durations.PATTERN}
COMMAND = Kind("command", _command, {"anyOf": [_SCALAR, {"type": "array", "items": _SCALAR}]})
PROGRAM = Kind("program", _program)
NAME = Kind("name", _name)

Text = Annotated[str, Kind("text", _text)]
"""Keeps its spelling: 007 stays 007."""
Phrase = Annotated[str, Kind("text", _phrase)]
"""Text that is not empty."""
Phrases = Annotated[list[Phrase], BeforeValidator(listed, json_schema_input_type=Phrase | list[Phrase])]
"""One phrase or several."""
Duration = Annotated[float, Kind("duration", _duration, _DURATION)]
"""Seconds."""
Offset = Annotated[float, Kind("duration", lambda value, _: durations.parse_duration(value), _DURATION)]
"""Seconds, which may be negative."""
Key = Annotated[tuple[str, ...], Kind("key", read_chord)]
"""A key or a chord, as the names of its keys."""
Regex = Annotated[re.Pattern[str], Kind("regex", lambda value, _: compile_pattern(_phrase(value), re.MULTILINE))]
"""A pattern whose searches end at the step's timeout, and when the run is interrupted."""
InputPath = Annotated[Path, Kind("input path", _input_path)]
"""A file that exists, found from the script's folder."""
AnySound = Annotated[Path | bool, Kind("input path or true", _sound)]
ExpectedPath = Annotated[Path, Kind("input path", _expected_path)]
"""An input file that may be missing, and is then left as written."""
OutputPath = Annotated[Path, Kind("output path", _output_path)]
"""A file to write, placed in the results folder."""
AnyPath = Annotated[Path, Kind("path", lambda value, _: _path(value))]
"""A path as written, for the step to resolve."""
Command = Annotated[list[str], COMMAND]
Point = Annotated[tuple[int, int], Kind("point", _point, _numbers(2))]
Region = Annotated[Box, Kind("region", _region, _numbers(4))]
Colour = Annotated[tuple[int, ...], Kind("colour", _colour, {"anyOf": [_SCALAR, _numbers(3)]})]
Name = Annotated[str, NAME]
ProgramId = Annotated[int, PROGRAM]
"""A launched program, written as the name that `as` gave it."""
Codes = Annotated[list[int], BeforeValidator(listed, json_schema_input_type=int | list[int])]
