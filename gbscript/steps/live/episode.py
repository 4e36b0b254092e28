"""The turns of an `agent_loop`. Every way of driving a script comes through here."""

from __future__ import annotations

import contextlib
import math
import time
from pathlib import Path
from typing import TYPE_CHECKING, Any

from gbscript.episode import players
from gbscript.episode.transcript import Transcript
from gbscript.episode.turns import Player, Reply, Standing
from gbscript.errors import StepFailure
from gbscript.geometry import Image
from gbscript.language.diagnostics import error_at
from gbscript.language.durations import show_duration
from gbscript.language.values import brief
from gbscript.steps.arguments import Deferred, Steps
from gbscript.steps.context import Context
from gbscript.steps.settling import Settle
from gbscript.timeline.events import key_press
from gbscript.x11.desktop import WindowGone
from gbscript.x11.ping import Pinger

if TYPE_CHECKING:
    from gbscript.steps.agent_loop import AgentLoop


class OpenEpisode:
    """Fills the Episode protocol."""

    standing: Standing

    def __init__(self, loop: AgentLoop, ctx: Context) -> None:
        self.prompt, self.actions = loop.prompt, tuple(loop.actions)
        self.folder: Path | None = None
        self._loop, self._ctx = loop, ctx
        self._seed = ctx.names.get("seed", 0)
        self._deadline = time.monotonic() + (loop.timeout or math.inf) * ctx.timeout_scale
        self._frames = self._turns = self._well_formed = 0
        self._action: str | None = None
        self._transcript: Transcript | None = None
        self._settle = Settle() if loop.settle is True else loop.settle or None
        self._pinger = Pinger(ctx.desktop.address)

    def player(self) -> Player:
        named = self._loop.player
        if isinstance(named, Path):
            return players.file_player(named)
        return (
            players.replay_player(named) if isinstance(named, list) else players.random_player(self.actions, self._seed)
        )

    def begin(self, *, record: bool = True) -> Standing:
        if record:
            parent = self._loop.screenshot_dir or self._ctx.out / "screenshots"
            name = f"seed-{self._seed}" if isinstance(self._seed, int) else "episode"
            self._transcript = Transcript(parent, name, self._ctx.output)
            self.folder = self._transcript.folder
        with self._ctx.unrecorded():
            if self._settle:
                self._settle.wait(self._ctx, self._pinger, None)
            done = self._observe()
        return self._take_stock(
            self._ctx.desktop.capture().pixels, done, seed=self._seed, prompt=self._ctx.hide(self.prompt)
        )

    def step(self, reply: Reply) -> Standing:
        self._ctx.sleep(0)
        if time.monotonic() > self._deadline:
            raise StepFailure(f"the episode was not over after {show_duration(self._loop.timeout or 0)}")
        self._turns += 1
        self._action = reply.action(self.actions)
        done = False
        if self._action is not None:
            self._well_formed += 1
            with self._ctx.unrecorded():
                done = any(self._carry_out(self._loop.actions[self._action]) for _ in range(self._loop.action_repeat))
        said = {"reply": self._ctx.hide(reply.text), "cut_off": reply.cut_off, "action": self._action}
        return self._take_stock(self._capture(done), done, **said)

    def close(self) -> None:
        self._pinger.close()
        if self._transcript:
            self._transcript.close()

    def _names(self) -> dict[str, Any]:
        format_reward = self._well_formed / max(self._turns, 1)
        return {"frame": self._frames, "turns": self._turns, "action": self._action, "format_reward": format_reward}

    def _carry_out(self, action: tuple[str, ...] | Steps) -> bool:
        """Sends an action once, waits until it is drawn, and tells whether that ended the episode."""
        ctx, settle = self._ctx, self._settle
        before = ctx.desktop.capture(settle.region).pixels if settle else None
        self._frames += 1
        if isinstance(action, Steps):
            ctx.run_steps(action, **self._names())
        else:
            ctx.controls.send(key_press(action, hold=self._loop.hold))
        if settle:
            with contextlib.suppress(WindowGone):  # the capture will say so, unless the episode is done
                settle.wait(ctx, self._pinger, before)
        return self._observe()

    def _observe(self) -> bool:
        if self._loop.observe:
            self._ctx.run_steps(self._loop.observe, **self._names())
        return bool(self._loop.done and self._ctx.evaluate(self._loop.done, **self._names()))

    def _capture(self, done: bool) -> Image:
        try:
            return self._ctx.desktop.capture().pixels
        except WindowGone:
            if not done:
                raise
            return self.standing.frame  # many games quit when they are over

    def _take_stock(self, frame: Image, done: bool, **said: object) -> Standing:
        names = self._names()
        metrics: dict[str, float] = {}
        for name, expression in self._loop.metrics.items():
            metrics[name] = self._number(name, expression, names | metrics)
        reward = self._number("the reward", self._loop.reward, names | metrics)
        metrics["format_reward"] = names["format_reward"]
        self.standing = Standing(frame, self._turns, reward, metrics, done, self._turns >= self._loop.max_turns)
        if self._transcript:
            self._transcript.add(self.standing, **said)
        return self.standing

    def _number(self, name: str, expression: Deferred, names: dict[str, Any]) -> float:
        value = self._ctx.evaluate(expression, **names)
        if not isinstance(value, int | float) or not math.isfinite(value):
            raise error_at(expression.template.position, f"{name} must be a number, not {brief(value)}")
        return float(value)
