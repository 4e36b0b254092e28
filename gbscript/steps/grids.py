"""The step that reads a board."""

from __future__ import annotations

import importlib
import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from pydantic import Discriminator, Field, Tag, model_validator

from gbscript.errors import StepFailure
from gbscript.geometry import Box, WindowImage
from gbscript.language.values import uniform
from gbscript.step_api.arguments import InputPath, Region, Text
from gbscript.step_api.base import Step
from gbscript.step_api.context import Context
from gbscript.targets.arguments import Share, VisibleTarget, named_targets, prepare_targets
from gbscript.targets.polling import Poll
from gbscript.targets.wait import current_view, describe_view, part_of, show_view, uncovered_part, view_of_file

if TYPE_CHECKING:
    from gbscript.vision.grids import Reading

Side = Annotated[int, Field(ge=1, le=200)]
Cells = Annotated[
    Annotated[dict[str, VisibleTarget], Field(min_length=1), Tag("(targets)")]
    | Annotated[Literal["alike"] | InputPath, Tag("(word)")],
    Discriminator(lambda value: "(targets)" if isinstance(value, Mapping) else "(word)"),
]
_AREA_BOUNDS = {"min_area", "max_area"}
_MOST_LISTED = 3
"""A message describes this many of the cells that show no target."""


class ReadGrid(Step):
    """Reads a board from one frame, and names what each of its cells shows.

    Gives `rows`, a list of names for each row, and `cells`, each with its `row` and `column` from 0, its `name`, its
    centre `x` and `y`, its `box`, a `score` and, if it shows none of the targets, the `nearest` one. Of several targets
    in one cell, a picture wins over a text, and both win over a colour.
    """

    keeps_frame = True
    one_of = ("rows", "boxes")
    exclusive = (("rows", "boxes"), ("columns", "boxes"), ("region", "boxes"))

    rows: Side | None = None
    """The number of rows."""
    columns: Side | None = None
    """The number of columns."""
    boxes: Annotated[list[Region], Field(max_length=40_000)] | None = None
    """The cells' regions, in place of rows and columns. They make one row."""
    cells: Cells
    """A target for each name, a folder with a picture for each, or `alike`, which numbers the cells by their looks."""
    region: Region | None = None
    """The board's outer edge; by default the whole window."""
    image: InputPath | None = None
    """A picture file to read instead of the window."""
    threshold: Share = 0.9
    """The least score that counts, for a folder's pictures and for `alike`."""
    else_: Text | None = Field(None, alias="else")
    """The name of a cell that shows none of the targets; by default null."""
    unknown: Literal["allow", "fail"] = "allow"
    """Whether the step fails if a cell shows none of the targets."""

    @model_validator(mode="after")
    def _cells_fit(self) -> ReadGrid:
        if self.rows and not self.columns:
            raise ValueError("read_grid needs 'columns' with its rows")
        if self.region and (self.region.w < (self.columns or 0) or self.region.h < (self.rows or 0)):
            raise ValueError(f"the region {list(self.region)} is too small for {self.columns}x{self.rows} cells")
        if self.unknown == "fail" and self.else_ is not None:
            raise ValueError("`else` names the cells at which `unknown: fail` fails; give one or the other")
        if self._targets and "threshold" in self.model_fields_set:
            raise ValueError("threshold is for a folder or for alike; a target takes a threshold of its own")
        for name, target in self._targets.items():
            if target.region:
                raise ValueError(f"the target '{name}' takes no region, since it is looked for in every cell")
        return self

    @property
    def _targets(self) -> dict[str, VisibleTarget]:
        return self.cells if isinstance(self.cells, dict) else {}

    @classmethod
    def prepare(cls, ctx: Context, arguments: Mapping[str, Any]) -> None:
        prepare_targets(ctx, *named_targets(arguments.get("cells")))
        importlib.import_module("gbscript.vision.grids")

    def run(self, ctx: Context) -> dict[str, Any]:
        if self.boxes == []:
            return {"rows": [[]], "cells": []}
        view = view_of_file(self.image) if self.image else current_view(ctx)
        boxes = self._boxes_in(ctx, view)
        columns = self.columns or len(boxes)
        cells: list[dict[str, Any]] = [
            {
                "row": index // columns,
                "column": index % columns,
                "name": name if shown else self.else_,
                "x": x + w // 2,
                "y": y + h // 2,
                "box": [x, y, w, h],
                "score": round(score, 4),
                "nearest": None if shown else name,
            }
            for index, ((x, y, w, h), (name, score, shown)) in enumerate(self._read(ctx, view, boxes))
        ]
        names = [cell["name"] for cell in cells]
        show_view(ctx, view, [(box, str(name or "")) for box, name in zip(boxes, names, strict=True)])
        if self.else_ is None and None in names:
            self._report_unknown(ctx, view, [cell for cell in cells if cell["name"] is None])
        rows = [names[start : start + columns] for start in range(0, len(names), columns)]
        longest = max(map(str, set(names)), key=len)
        return {"rows": uniform(rows, [longest] * columns), "cells": uniform(cells, cells[0] | {"name": longest})}

    def _boxes_in(self, ctx: Context, view: WindowImage) -> tuple[Box, ...]:
        """Returns the cells, and fails unless they are all in plain view."""
        from gbscript.vision.grids import cell_boxes

        whole = view.box if self.image else Box(0, 0, *ctx.desktop.area()[2:])
        rows, columns = self.rows or 1, self.columns or 1
        for region in self.boxes or [self.region or whole]:
            if view.box.intersection(region) != region or region.w < columns or region.h < rows:
                show_view(ctx, view, [(region, "region")])
                where = f"the {whole.w}x{whole.h} picture" if self.image else describe_view(view)
                raise StepFailure(f"the {'box' if self.boxes else 'grid'} {list(region)} does not fit inside {where}")
            uncovered_part(view, region)
        return tuple(self.boxes) if self.boxes else cell_boxes(region, rows, columns)

    def _read(self, ctx: Context, view: WindowImage, boxes: tuple[Box, ...]) -> Iterator[tuple[Box, Reading]]:
        """Yields each box with the last kind of target that shows in it, or else with the one that comes nearest."""
        from gbscript.vision.grids import cells_alike, cells_by_colour

        keep_going = Poll(ctx, math.inf, None).keep_going
        cells = tuple(box.moved(-view.box.x, -view.box.y) for box in boxes) if any(view.offset) else boxes
        colours = {name: (t.color, t.tolerance) for name, t in self._targets.items() if t.color and not _is_searched(t)}
        kinds = [
            cells_alike(view.pixels, cells, self.threshold, keep_going) if self.cells == "alike" else [],
            cells_by_colour(view.pixels, cells, colours) if colours else [],
            list(self._by_search(ctx, view, boxes, keep_going)),
            self._by_picture(view, cells),
        ]
        readings, *others = filter(None, kinds)
        for later in others:
            pairs = zip(readings, later, strict=True)
            readings = [new if new.shown or (not old.shown and new.score > old.score) else old for old, new in pairs]
        return zip(boxes, readings, strict=True)

    def _by_search(
        self, ctx: Context, view: WindowImage, boxes: Sequence[Box], keep_going: Callable[[], bool]
    ) -> Iterator[Reading]:
        """Reads the targets that need a search of their own in each cell. The first such target wins."""
        from gbscript.vision.grids import Reading

        searched = [(name, target) for name, target in self._targets.items() if _is_searched(target)]
        searched.sort(key=lambda pair: (pair[1].image is None, pair[1].color is not None))
        finders = {name: target.finder(ctx) for name, target in searched}
        for box in boxes if finders else ():
            keep_going()
            for name, finder in finders.items():
                if finds := finder.look(part_of(view, box), keep_going).finds:
                    yield Reading(name, finds[0].fields.get("score", finds[0].fields.get("confidence", 1.0)), True)
                    break
            else:
                yield Reading(None, 0.0, False)

    def _by_picture(self, view: WindowImage, cells: Sequence[Box]) -> list[Reading]:
        """Reads the pictures whose size is known."""
        from gbscript.vision.grids import SLACK_PX, cells_by_picture, pictures_in
        from gbscript.vision.scaling import ScaledPicture

        folder = pictures_in(self.cells) if isinstance(self.cells, Path) else []
        sources = [(name, ScaledPicture(path), self.threshold) for name, path in folder] + [
            (name, ScaledPicture(target.image, *target.scale or (1, 1)), target.threshold)
            for name, target in self._targets.items()
            if target.image and not _is_searched(target)
        ]
        pictures = [(name, template, least) for name, source, least in sources for template in source.templates()]
        if not pictures:
            return []
        w, h = max(cell.w for cell in cells), max(cell.h for cell in cells)
        for name, template, _ in pictures:
            if template.size[0] > w + 2 * SLACK_PX or template.size[1] > h + 2 * SLACK_PX:
                sizes = f"{template.size[0]}x{template.size[1]}, larger than a cell of {w}x{h}"
                raise StepFailure(f"the picture for '{name}' is {sizes}", "crop the picture, or give it a `scale`")
        return cells_by_picture(view.pixels, cells, pictures)

    def _report_unknown(self, ctx: Context, view: WindowImage, unknown: list[dict[str, Any]]) -> None:
        """Fails with `unknown: fail`. By default, warns if a cell that no picture matches has something in it."""
        from gbscript.vision.grids import inside, is_blank

        if self.unknown == "fail":
            lines = [
                f"row {cell['row']}, column {cell['column']}, at {cell['box']}"
                + (f": the nearest is '{cell['nearest']}', with {cell['score']:.2f}" if cell["nearest"] else "")
                for cell in unknown[:_MOST_LISTED]
            ]
            count = "1 cell shows" if len(unknown) == 1 else f"{len(unknown)} cells show"
            raise StepFailure("\n".join([f"{count} none of the targets", *lines]))
        has_pictures = isinstance(self.cells, Path) or any(target.image for target in self._targets.values())
        unasked = has_pictures and "unknown" not in self.model_fields_set
        if unasked and not all(is_blank(inside(part_of(view, Box(*cell["box"])).pixels)) for cell in unknown):
            ctx.warn("read_grid left cells null that are not blank; give `unknown: fail`, `unknown: allow` or `else`")


def _is_searched(target: VisibleTarget) -> bool:
    """Returns whether a target has to be searched for cell by cell, which is far slower."""
    if target.color:
        return bool(_AREA_BOUNDS & target.model_fields_set)
    return not target.image or (target.scale is not None and target.scale[0] != target.scale[1])
