"""Reading a board of cells."""

from __future__ import annotations

import importlib
import math
from collections.abc import Mapping, Sequence
from typing import Annotated, Any

from pydantic import Field, model_validator

from gbscript.errors import StepFailure
from gbscript.geometry import Box, WindowImage
from gbscript.language.values import uniform
from gbscript.step_api.arguments import Region, Text
from gbscript.step_api.base import Step
from gbscript.step_api.context import Context
from gbscript.targets.arguments import VisibleTarget, named_targets, prepare_targets
from gbscript.targets.polling import Poll
from gbscript.targets.wait import current_view, describe_view, part_of, show_view, uncovered_part

Side = Annotated[int, Field(ge=1, le=200)]
_AREA_BOUNDS = {"min_area", "max_area"}


class ReadGrid(Step):
    """Reads a board of equal cells from one frame, and names what each cell shows.

    Gives `rows`, a list of names for each row, and `cells`, each with its `row` and `column` from 0, its `name`, and
    its centre `x` and `y`. Of several targets in one cell, a picture wins over a text, and both win over a colour.
    """

    keeps_frame = True

    rows: Side
    """The number of rows."""
    columns: Side
    """The number of columns."""
    cells: Annotated[dict[str, VisibleTarget], Field(min_length=1)]
    """A target for each name: a `color`, an `image`, a `text` or a `regex`."""
    region: Region | None = None
    """The board's outer edge; by default the whole window."""
    else_: Text | None = Field(None, alias="else")
    """The name of a cell that shows none of the targets; by default null."""

    @model_validator(mode="after")
    def _cells_fit(self) -> ReadGrid:
        if self.region and (self.region.w < self.columns or self.region.h < self.rows):
            raise ValueError(f"the region {list(self.region)} is too small for {self.columns}x{self.rows} cells")
        for name, target in self.cells.items():
            if target.region:
                raise ValueError(f"the target '{name}' takes no region, since it is looked for in every cell")
        return self

    @classmethod
    def prepare(cls, ctx: Context, arguments: Mapping[str, Any]) -> None:
        prepare_targets(ctx, *named_targets(arguments.get("cells")))
        importlib.import_module("gbscript.vision.grids")

    def run(self, ctx: Context) -> dict[str, Any]:
        from gbscript.vision.grids import cell_boxes

        view = current_view(ctx)
        region = self.region or Box(0, 0, *ctx.desktop.area()[2:])
        if view.box.intersection(region) != region or region.w < self.columns or region.h < self.rows:
            show_view(ctx, view, [(region, "region")])
            raise StepFailure(f"the grid {list(region)} does not fit inside {describe_view(view)}")
        boxes = cell_boxes(region, self.rows, self.columns)
        names = self._by_colour(uncovered_part(view, region))
        self._by_search(ctx, view, boxes, names)
        self._by_picture(view, region, boxes, names)
        show_view(ctx, view, list(zip(boxes, [name or "" for name in names], strict=True)))
        rows = [names[start : start + self.columns] for start in range(0, len(names), self.columns)]
        xs, ys = [box.centre[0] for box in boxes[: self.columns]], [box.centre[1] for box in boxes[:: self.columns]]
        cells = [
            {"row": row, "column": column, "name": name, "x": xs[column], "y": y}
            for row, y in enumerate(ys)
            for column, name in enumerate(rows[row])
        ]
        longest = max([*self.cells, self.else_ or ""], key=len)
        return {"rows": uniform(rows, [longest] * self.columns), "cells": uniform(cells, cells[0] | {"name": longest})}

    def _by_colour(self, board: WindowImage) -> list[str | None]:
        """Returns each cell's name as the plain colours have it, from a few of the cell's pixels."""
        from gbscript.vision.grids import cells_by_colour

        colours = {name: (t.color, t.tolerance) for name, t in self.cells.items() if t.color and not _is_searched(t)}
        if not colours:
            return [self.else_] * (self.rows * self.columns)
        choices = [*colours, self.else_]  # the index for nothing is -1
        return [choices[index] for index in cells_by_colour(board.pixels, self.rows, self.columns, [*colours.values()])]

    def _by_search(self, ctx: Context, view: WindowImage, boxes: Sequence[Box], names: list[str | None]) -> None:
        """Renames the cells in which a target that needs a search of its own shows. The first such target wins."""
        searched = [(name, target) for name, target in self.cells.items() if _is_searched(target)]
        searched.sort(key=lambda pair: (pair[1].image is None, pair[1].color is not None))
        finders = {name: target.finder(ctx) for name, target in searched}
        keep_going = Poll(ctx, math.inf, None).keep_going
        for index, box in enumerate(boxes if finders else ()):
            keep_going()
            cell = part_of(view, box)
            shown = (name for name, finder in finders.items() if finder.look(cell, keep_going).finds)
            names[index] = next(shown, names[index])

    def _by_picture(self, view: WindowImage, region: Box, boxes: Sequence[Box], names: list[str | None]) -> None:
        """Renames the cells in which a picture of a known size shows."""
        from gbscript.vision.grids import NOTHING, cell_boxes, cells_by_picture, room_in
        from gbscript.vision.scaling import ScaledPicture

        pictures = [
            (name, template, target.threshold)
            for name, target in self.cells.items()
            if target.image and not _is_searched(target)
            for template in ScaledPicture(target.image, *target.scale or (1, 1)).templates()
        ]
        if not pictures:
            return
        room = room_in(region, self.rows, self.columns)
        for name, template, _ in pictures:
            if (w := template.opaque.shape[1]) > room[0] or template.opaque.shape[0] > room[1]:
                sizes = f"{w}x{template.opaque.shape[0]}, larger than a cell of {boxes[0].w}x{boxes[0].h}"
                raise StepFailure(f"the picture for '{name}' is {sizes}", "crop the picture, or give it a `scale`")
        cells = cell_boxes(region.moved(-view.box.x, -view.box.y), self.rows, self.columns)
        for index, found in enumerate(
            cells_by_picture(view.pixels, cells, room, [picture[1:] for picture in pictures])
        ):
            if found != NOTHING:
                names[index] = pictures[found][0]


def _is_searched(target: VisibleTarget) -> bool:
    """Returns whether a target has to be searched for cell by cell, which is far slower."""
    if target.color:
        return bool(_AREA_BOUNDS & target.model_fields_set)
    return not target.image or (target.scale is not None and target.scale[0] != target.scale[1])
