"""The wait for a picture to stop changing."""

from __future__ import annotations

import math
from collections.abc import Iterable
from typing import TYPE_CHECKING

from gbscript.geometry import Image
from gbscript.language.durations import show_duration
from gbscript.step_api.context import Context
from gbscript.targets.polling import Poll

if TYPE_CHECKING:
    from gbscript.x11.capture import Frame


def await_stillness(
    ctx: Context,
    wait: Poll,
    frames: Iterable[Frame],
    duration: float,
    *,
    tolerance: float = 0.0,
    before: Image | None = None,
    react: float = 0.0,
    longest_gap: float = math.inf,
    hint: str | None = None,
) -> None:
    """Returns once the frames of a wait have stayed the same for `duration`, but for a `tolerance` of their pixels.

    Until they differ from a picture `before`, that must also last for `react`. Of the time between two frames, no
    more than `longest_gap` counts.
    """
    from gbscript.vision.comparison import differing

    needed, settled, since, looked, saw = max(react, duration), before, 0.0, 0.0, None
    for frame in frames:
        now = wait.elapsed
        since, looked = since + max(0, now - looked - longest_gap), now
        changed = None
        if settled is not None and settled.shape == frame.pixels.shape and not frame.covered:
            changed = float(differing(settled, frame.pixels).mean())
        if changed is None or changed > tolerance:
            settled, since = frame.pixels, now
            needed = needed if before is None else duration
            saw = f"its last change was to {changed:.2%} of the pixels" if changed else None
        elif now - since >= needed:
            return
    if settled is not None:
        ctx.show(settled)
    raise wait.failure(f"the picture to be still for {show_duration(needed)}", saw, hint)
