"""One episode of an `agent_loop`. Every way of driving a script comes through here."""

from __future__ import annotations

import contextlib
import math
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import cv2

from gbscript.errors import Fault, InvalidInput, StepFailure, WindowGone
from gbscript.geometry import Box, Image
from gbscript.language.diagnostics import error_at, shown_path
from gbscript.language.durations import show_duration
from gbscript.language.values import brief
from gbscript.step_api.arguments import Deferred, Steps
from gbscript.step_api.context import Context
from gbscript.steps.agent_loop.actions import Action, ActionReader
from gbscript.steps.agent_loop.parameters import ChoiceParameter, MalformedReply
from gbscript.steps.agent_loop.players import scripts_player
from gbscript.steps.agent_loop.settings import LoopSettings
from gbscript.steps.agent_loop.settling import Settle
from gbscript.steps.agent_loop.transcript import Transcript
from gbscript.steps.agent_loop.turns import ChosenAction, EpisodeState, Move, Player, Reply
from gbscript.targets.log_search import rereading
from gbscript.timeline.events import key_press
from gbscript.x11.ping import Pinger

if TYPE_CHECKING:
    from gbscript.processes.logs import Mark

_TIME_SLACK = 0.001
"""Seconds by which an action may overrun its turn unremarked, since game time is counted in whole units."""


class Episode:
    """An `agent_loop` turn by turn. `begin` sets the prompt and the reader, which depend on the window."""

    prompt: str
    reader: ActionReader
    state: EpisodeState

    def __init__(self, loop: LoopSettings, ctx: Context) -> None:
        self.folder: Path | None = None
        self._loop, self._ctx = loop, ctx
        self._seed = ctx.names.get("seed", 0)
        self._deadline = ctx.clock.now() + (loop.timeout or math.inf) * ctx.timeout_scale
        self._frames = self._turns = self._well_formed = 0
        self._action: str | None = None
        self._done = self._quit = False
        self._shown = Box(0, 0, 0, 0)
        """The part of the window that the latest picture shows."""
        self._log_marks: dict[Path, Mark] = {}
        """How far the logs had been searched before the last observation that matched new lines."""
        self._transcript: Transcript | None = None
        self._held: dict[str, contextlib.ExitStack] = {}
        """The keys that are down, each with the block that lets go of it."""
        settle = loop.settle if "settle" in loop.model_fields_set else loop.turn_time is None
        self._settle = Settle() if settle is True else settle or None
        if self._settle and not self._settle.region:
            self._settle = self._settle.model_copy(update={"region": loop.region})
        self._pinger = Pinger(ctx.desktop.address) if self._settle else None

    def player(self) -> Player:
        """Returns the player that the script names."""

        def evaluate(expression: Deferred) -> Any:
            return self._ctx.evaluate(expression, **self._names() | self.state.metrics)

        return scripts_player(self._loop.player, self.reader, self._seed, evaluate)

    def begin(self, *, record: bool = True) -> None:
        """Captures the first frame. With `record`, the episode leaves frames, a transcript and a replay in `folder`."""
        if record:
            parent = self._loop.screenshot_dir or self._ctx.out / "screenshots"
            name = f"seed-{self._seed}" if isinstance(self._seed, int) else "episode"
            self._transcript = Transcript(parent, name, self._ctx.output)
            self.folder = self._transcript.folder
        with self._ctx.unrecorded():
            self._wait_for_rest(None)
            self._observe()
        frame = self._picture()
        self.prompt = self._loop.prompt
        if self.reader.takes_arguments:
            self.prompt = f"{self.prompt.rstrip()}\n\n{self.reader.instructions()}"
        self._update_state(frame, {"seed": self._seed, "prompt": self.prompt})

    def play(self, player: Player) -> None:
        """Plays the episode to its end."""
        while not self.state.over:
            self.step(player(self.state.frame))

    def step(self, move: Move) -> EpisodeState:
        """Plays one turn, and returns once its outcome has been drawn and captured."""
        self._ctx.sleep(0)
        if self._ctx.clock.now() > self._deadline:
            raise StepFailure(f"the episode was not over after {show_duration(self._loop.timeout or 0)}")
        self._turns += 1
        reply = move if isinstance(move, Reply) else move.as_reply()
        said: dict[str, Any] = {"reply": reply.text, "cut_off": reply.cut_off}
        try:
            with self._ctx.unrecorded():
                self._play(move, said)
            frame = self._picture()
        except StepFailure as failure:
            if isinstance(failure, Fault) or not self._game_has_closed():
                raise
            frame, self._quit = self.state.frame, not self._done  # many games close when they are over
        return self._update_state(frame, said | reply.details)

    def _play(self, move: Move, said: dict[str, Any]) -> None:
        """Carries a move out, and adds what it came to to `said`, its line of the transcript."""
        began = self._ctx.clock.now()
        try:
            chosen = self.reader.read(move)
            said["action"] = chosen.name
            self._act(chosen)
        except MalformedReply as problem:
            said |= {"action": None, "problem": str(problem)}
            self._pass_turn(began)
        finally:
            if said.get("action"):
                said |= {k: v for k, v in (("args", chosen.args), ("points", self.reader.points(chosen))) if v}

    def _game_has_closed(self) -> bool:
        """Tells whether the window or every program is gone in good order. A crash or a freeze raises."""
        self._ctx.catch_up()
        try:
            self._ctx.desktop.capture(Box(0, 0, 1, 1))
        except WindowGone:
            return True
        launched = [program for program in self._ctx.programs.launched if program.limits]
        return bool(launched) and all(program.ended() for program in launched)

    def sum_up(self) -> dict[str, Any]:
        """Puts the last frame and the scores in the run's record, and returns the step's result."""
        scores = self.state.scores()
        self._ctx.show(self.state.frame)
        self._ctx.say(", ".join(f"{name} {value:.4g}" for name, value in scores.items()))
        if self.folder:
            self._ctx.say(f"frames, transcript and replay: {shown_path(self.folder)}")
        return scores | {"done": self.state.done, "folder": self.folder and str(self.folder)}

    def close(self) -> None:
        self._hold_only(())
        if self._pinger:
            self._pinger.close()
        if self._transcript:
            self._transcript.close()

    def _names(self) -> dict[str, Any]:
        format_reward = self._well_formed / max(self._turns, 1)
        return {"frame": self._frames, "turns": self._turns, "action": self._action, "format_reward": format_reward}

    def _act(self, chosen: ChosenAction) -> None:
        """Carries an action out `action_repeat` times, each time until it is drawn and observed."""
        self._action = chosen.name
        self._well_formed += 1
        for _ in range(self._loop.action_repeat):
            before = self._ctx.desktop.capture(self._settle.region).pixels if self._settle else None
            self._frames += 1
            began = self._ctx.clock.now()
            self._send(chosen)
            self._spend_turn_time(began)
            with contextlib.suppress(WindowGone):  # the capture will say so, unless the episode is done
                self._wait_for_rest(before)
            self._observe()
            if self._done:
                return

    def _send(self, chosen: ChosenAction) -> None:
        action = self._loop.actions[chosen.name]
        hold, turn_time = self._loop.hold, self._loop.turn_time
        self._hold_only(action if turn_time and isinstance(action, tuple) else ())
        if isinstance(action, Steps):
            self._ctx.run_steps(action, **self._names())
        elif isinstance(action, Action):
            self._run_with_arguments(action, chosen)
        elif turn_time is None:
            self._ctx.controls.send(key_press(action, hold=hold))
        elif hold < turn_time:
            self._ctx.sleep(hold)
            self._hold_only(())

    def _hold_only(self, keys: Sequence[str]) -> None:
        """Presses those of `keys` that are up, and lets go of every other key."""
        for key in [key for key in reversed(self._held) if key not in keys]:
            self._held.pop(key).close()
        for key in (key for key in keys if key not in self._held):
            self._held[key] = contextlib.ExitStack()
            down, _ = key_press([key], hold=0)
            self._ctx.controls.finish(self._held[key].enter_context(self._ctx.controls.sending([down])))

    def _spend_turn_time(self, began: float, count: int = 1) -> None:
        """Lets the game run for what is left of `count` times `turn_time`."""
        if turn_time := self._loop.turn_time:
            left = began + count * turn_time - self._ctx.clock.now()
            if left < -_TIME_SLACK:
                self._ctx.warn("an action's steps took longer than turn_time, so its turn did too")
            self._ctx.sleep(max(left, 0))

    def _run_with_arguments(self, action: Action, chosen: ChosenAction) -> None:
        """Runs an action's steps. A step that refuses the agent's own number or text makes the reply malformed."""
        try:
            self._ctx.run_steps(action.steps, **self._names(), **self.reader.arguments_in(self._shown, chosen))
        except (InvalidInput, StepFailure) as error:
            parameters = self.reader.parameters[chosen.name].values()
            if all(isinstance(kind, ChoiceParameter) for kind in parameters):
                raise
            if isinstance(error, StepFailure) and self._game_has_closed():  # nor is a frozen game the agent's fault
                raise
            self._frames -= 1
            self._well_formed -= 1
            self._ctx.warn(f"the steps of '{chosen.name}' refused some replies; the transcript gives each `problem`")
            raise MalformedReply(error.message) from None

    def _pass_turn(self, began: float) -> None:
        """Observes a turn with no action, in which a real-time game goes on and a turn-based one logs nothing new."""
        self._action = None
        self._hold_only(())
        self._spend_turn_time(began, self._loop.action_repeat)
        with rereading(self._log_marks):
            self._observe()

    def _wait_for_rest(self, before: Image | None) -> None:
        if self._settle and self._pinger:
            self._settle.wait(self._ctx, self._pinger, before)

    def _observe(self) -> None:
        if self._loop.observe:
            marks = dict(self._ctx.programs.log_marks)
            self._ctx.run_steps(self._loop.observe, **self._names())
            if marks != self._ctx.programs.log_marks:
                self._log_marks = marks
        self._done = bool(self._loop.done and self._ctx.evaluate(self._loop.done, **self._names()))

    def _picture(self) -> Image:
        """Captures the region at the agent's scale, and makes `reader` fit that picture."""
        frame, scale = self._ctx.desktop.capture(self._loop.region), self._loop.scale
        shown = Box(*frame.offset, frame.box.w, frame.box.h)
        size = max(1, round(shown.w * scale)), max(1, round(shown.h * scale))
        if self._shown != shown:
            self._shown, self.reader = shown, ActionReader(self._loop.actions, self._loop.coordinates, size)
        if scale == 1:
            return frame.pixels
        return cv2.resize(frame.pixels, size, interpolation=cv2.INTER_AREA).astype("uint8", copy=False)

    def _update_state(self, frame: Image, said: dict[str, Any]) -> EpisodeState:
        names = self._names()
        scores: dict[str, float] = {}
        proportions = []
        for name, expression in (*self._loop.metrics.items(), ("reward", self._loop.reward)):
            value = self._number(name, expression, names | scores)
            scores[name] = float(value)
            proportions += [name] if isinstance(value, bool) else []
        reward, out_of_turns = scores.pop("reward"), self._turns >= self._loop.max_turns
        scores["format_reward"] = names["format_reward"]
        done = self._done or self._quit
        self.state = EpisodeState(
            frame, self._turns, reward, scores, done, out_of_turns, tuple(proportions), self._quit
        )
        if self._transcript:
            self._transcript.add(self.state, self._hidden(said))
        return self.state

    def _hidden(self, said: dict[str, Any]) -> dict[str, Any]:
        """Returns a line of the transcript with the script's secrets masked."""
        return {
            key: self._ctx.hide(value) if isinstance(value, str) else self._hidden(value) if key == "args" else value
            for key, value in said.items()
        }

    def _number(self, name: str, expression: Deferred, names: dict[str, Any]) -> float:
        value = self._ctx.evaluate(expression, **names)
        if not isinstance(value, int | float) or not math.isfinite(value):
            subject = "the reward" if name == "reward" else name
            raise error_at(expression.template.position, f"{subject} must be a number, not {brief(value)}")
        return value
