"""The keyboard, and waiting."""

from __future__ import annotations

import unicodedata
from collections.abc import Sequence
from typing import ClassVar

from pydantic import field_validator, model_validator

from gbscript.errors import InvalidInput
from gbscript.language import limits
from gbscript.step_api.arguments import Duration, Key, Steps, Text
from gbscript.step_api.base import Timeable
from gbscript.step_api.context import Context
from gbscript.steps.gestures import Button
from gbscript.targets.polling import Poll
from gbscript.timeline.events import BUTTONS, DEFAULT_HOLD, Event, button_press, key_press
from gbscript.timeline.trace import Input
from gbscript.x11.keysyms import character_key

_JITTER = 0.002
"""Seconds by which a press may come out shorter than it was meant to be."""


class Press(Timeable):
    """Presses a key or a chord."""

    least_events = 2

    key: Key
    """An X keysym name in any letter case, an alias such as `enter` or `esc`, or a chord such as `ctrl+s`."""
    hold: Duration = DEFAULT_HOLD
    """How long the key stays down."""

    def events(self) -> list[Event]:
        return key_press(self.key, hold=self.hold)


class Type(Timeable):
    """Types text exactly, whatever the layout. A newline is Return."""

    text: Text
    """The text."""
    interval: Duration = 0.012
    """The time from one character to the next."""

    @field_validator("text")
    @classmethod
    def _typable(cls, text: str) -> str:
        if 2 * len(text) > limits.TIMELINE_EVENTS:
            raise ValueError(limits.PastLimit("this text", limits.TIMELINE_EVENTS, "events").message)
        text = unicodedata.normalize("NFC", text.replace("\r\n", "\n"))
        try:
            for character in set(text):
                character_key(character)
        except InvalidInput as error:
            raise ValueError(error.message) from None
        return text

    def events(self) -> list[Event]:
        events = []
        for index, character in enumerate(self.text):
            events += key_press([character_key(character)], index * self.interval, self.interval / 2)
        for event in events:
            event.typed = True
        return events


class Hold(Timeable):
    """Keeps a key or a pointer button down for a time, or until other steps end or fail."""

    leading: ClassVar[tuple[str, ...]] = ("key",)
    """Listed first, although a button may stand in for it."""
    one_of = ("steps", "duration")
    exclusive = (one_of, ("steps", "at"))

    key: Key | None = None
    """A key or a chord."""
    steps: Steps | None = None
    """What happens meanwhile. To hold until something is so, wait for it here."""
    duration: Duration | None = None
    """How long the key or button stays down."""
    button: Button | None = None
    """A button, which goes down where the pointer is."""

    @model_validator(mode="after")
    def _holds_something(self) -> Hold:
        if not (self.key or self.button):
            raise ValueError("hold needs a key or a button")
        return self

    def events(self) -> list[Event]:
        keys = key_press(self.key or (), hold=self.duration or 0)
        button = button_press(BUTTONS[self.button], hold=self.duration or 0) if self.button else []
        return [*keys[: len(keys) // 2], *button, *keys[len(keys) // 2 :]]

    def run(self, ctx: Context) -> None:
        if self.steps is None:
            super().run(ctx)
            return
        with ctx.controls.sending([event for event in self.events() if event.release]) as playback:
            ctx.controls.finish(playback)
            earlier = len(ctx.controls.trace)
            ctx.run_steps(self.steps)
            if self.button:  # the release may be a drop, which a program that lags behind would lose
                ctx.desktop.catch_up()
            else:
                _let_last_input_be_seen(ctx, ctx.controls.trace[earlier:])


def _let_last_input_be_seen(ctx: Context, sent: Sequence[Input]) -> None:
    """Waits out an input that was shorter than a press, such as a notch of the wheel.

    A game that polls looks at the held keys only when it handles that input, up to a frame later.
    """
    if last := next((item for item in reversed(sent) if item.value), None):
        began = ctx.controls.last_input - (sent[-1].at - last.at)
        if (rest := began + DEFAULT_HOLD - ctx.clock.now()) > _JITTER:
            ctx.sleep(rest)
            ctx.desktop.answers()


class Wait(Timeable):
    """Lets time pass. With `at`, the timeline lasts at least until `at` plus the duration."""

    needs_display = False

    duration: Duration
    """How long."""

    def events(self) -> list[Event]:
        return [Event(self.duration, "wait")]

    def run(self, ctx: Context) -> None:
        end = ctx.clock.now() + self.duration
        if ctx.reactions.watches:  # they look between the tries of a Poll
            for _ in Poll(ctx, self.duration / ctx.timeout_scale, None):
                pass
        ctx.sleep(max(0, end - ctx.clock.now()))
