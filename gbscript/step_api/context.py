"""What a step may ask of the run. The runtime fills these protocols."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, Protocol

from gbscript.clock import Clock
from gbscript.geometry import Image, Marks, Paths
from gbscript.step_api.arguments import Deferred, Defined, Included, Steps
from gbscript.step_api.watch_state import Reactions

if TYPE_CHECKING:
    from gbscript.processes.programs import Programs
    from gbscript.sound.server import SoundServer
    from gbscript.timeline.controls import Controls
    from gbscript.timeline.playback import Playback
    from gbscript.vision.ocr import Reader
    from gbscript.x11.desktop import Desktop

EngineName = Literal["tesseract", "neural"]


class Monitor(Protocol):
    """Looks at the game during its sleeps, and raises a Fault if the game is broken. It must not sleep."""

    @property
    def interval(self) -> float: ...

    def look(self) -> None: ...

    def look_last(self) -> None:
        """Looks once more, after the last step."""

    def close(self) -> None: ...


class Flow(Protocol):
    """The part of a step's context that exists in a dry run too."""

    @property
    def names(self) -> Mapping[str, Any]: ...

    def evaluate(self, value: Deferred, /, **names: Any) -> Any:
        """Returns a deferred value as it is now, with some more names defined."""

    def assign(self, name: str, value: Any) -> None: ...

    def run_steps(self, steps: Steps, /, **names: Any) -> None:
        """Runs nested steps, with names that last as long as they do."""

    def turns(self, items: Sequence[Any], duration: float | None = None) -> Iterator[Any]:
        """Gives out the items of a loop, for at most `duration` seconds. The run may refuse them as too many."""

    def call(self, definition: Defined, arguments: dict[str, Any]) -> Any:
        """Runs a defined step, and returns what it gives."""

    def warn(self, text: str) -> None: ...

    def include(self, script: Included, names: dict[str, Any]) -> dict[str, Any]: ...


class Context(Flow, Protocol):
    out: Path
    tmp: Path
    programs: Programs
    clock: Clock
    reactions: Reactions
    timeout_scale: float
    update_baselines: bool

    @property
    def script_dir(self) -> Path: ...

    @property
    def desktop(self) -> Desktop: ...

    @property
    def controls(self) -> Controls: ...

    @property
    def sound(self) -> SoundServer: ...

    @property
    def origin(self) -> float:
        """The clock's instant from which `elapsed()` counts."""

    def reader(self, language: str = "eng", engine: EngineName = "tesseract", glyphs: Path | None = None) -> Reader: ...

    def bind_steps(self, steps: Steps, name: str) -> Callable[[str], AbstractContextManager[Callable[[], None]]]:
        """Returns a function that opens an entry of the record under this step, with a name and a summary.

        The entry's block gives a function that runs the nested steps among the names of this place.
        """

    def sleep(self, seconds: float) -> None:
        """Lets time pass on `clock`, and raises when the run is interrupted or out of time."""

    def monitor(self, key: Hashable, monitor: Monitor) -> None:
        """Has a monitor look from now until the game ends, unless there is one with this key."""

    def catch_up(self) -> None:
        """Waits until the game has dealt with all input, and raises the fault that it may then have."""

    def require_virtual(self, what: str) -> None:
        """Raises InvalidInput unless the run is on the virtual clock, which `what` needs."""

    def guard_log(self, log: Path) -> None:
        """Takes an empty log that a program is about to fill, and sees that no secret is left in it."""

    def timeline(self) -> AbstractContextManager[Playback]:
        """Opens a timeline that the step fills as it goes, and that ends up in the run record."""

    def output(self, path: Path) -> AbstractContextManager[Path]:
        """Gives a path to write to. The file appears at `path`, whole, when the block ends."""

    def save_image(self, pixels: Image, path: Path, compression: int = 3) -> None:
        """Writes a PNG in the background, and lists it under the step."""

    def show(
        self, pixels: Image, marks: Marks = (), save: Path | None = None, *, role: str = "judged", paths: Paths = ()
    ) -> None:
        """Keeps the frame that the step judged as evidence, with boxes and paths for the report to draw."""

    def show_pointer(self, points: Sequence[tuple[int, int]]) -> None:
        """Has the report give the points that the pointer is about to pass, and mark them on the frame."""

    def keep_timeline(self, playback: Playback) -> None:
        """Ends a playback that the step has opened itself, and puts it in the run record."""

    def note(self, text: str) -> None:
        """Sums up in one line, for the report, what the step found."""

    def plot(self, label: str, points: Sequence[tuple[float, float]]) -> None:
        """Has the report plot values that are not negative, each given after its seconds from the step's start."""

    def flush(self) -> None:
        """Waits until every picture is on disk."""

    def hide(self, text: str, misread: bool = False) -> str:
        """Returns the text without the values of secret variables or, with `misread`, lines that are like one."""

    def say(self, text: str) -> None: ...

    def unrecorded(self) -> AbstractContextManager[None]:
        """Steps that pass inside this block stay out of the record, for a step that runs thousands."""
