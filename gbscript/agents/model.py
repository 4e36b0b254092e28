"""A player that asks a model behind an OpenAI-compatible endpoint."""

from __future__ import annotations

import base64
import os
import random
import time
from collections import Counter, deque
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, TypeVar
from urllib.parse import parse_qsl, urlencode, urlsplit

from gbscript.agents.completions import FailedRequest, read_completion
from gbscript.errors import MachineError, StepFailure
from gbscript.geometry import Image
from gbscript.steps.agent_loop.turns import Reply
from gbscript.vision.png import encode_png

if TYPE_CHECKING:
    from types import ModuleType

Message = TypeVar("Message")
KEY_VARIABLE = "OPENAI_API_KEY"
NO_REPLY = "(no reply)"
"""Stands for an empty reply in a conversation, which some endpoints would refuse."""
_FIRST_PAUSE, _FIRST_RATE_LIMIT_PAUSE = 0.5, 5.0
"""Seconds before the first retry. Each pause doubles, so four retries outlast a per-minute rate limit."""
_LONGEST_PAUSE = 120.0
_SHORTEST_SECRET = 8
"""Characters in a key. A placeholder such as `x` is no secret, and masking it would spoil every reply."""


class EndpointError(StepFailure):
    """The model could not be asked, which says nothing of how well it plays."""


@dataclass(frozen=True)
class Model:
    """The name, address and settings of a model. The key is not among them."""

    name: str
    base_url: str
    temperature: float | None = None
    max_tokens: int | None = None
    history: int = 3
    retries: int = 4
    timeout: float = 120

    def shown(self) -> Model:
        """Returns a copy that is safe to save: its address has no password, and of the query only a version."""
        url = urlsplit(self.base_url)
        query = urlencode([pair for pair in parse_qsl(url.query) if pair[0].endswith("version")])
        return replace(self, base_url=url._replace(netloc=url.netloc.rpartition("@")[2], query=query).geturl())


def frame_message(frame: Image) -> dict[str, Any]:
    url = "data:image/png;base64," + base64.b64encode(encode_png(frame)).decode()
    return {"role": "user", "content": [{"type": "image_url", "image_url": {"url": url}}]}


def latest_turns(conversation: list[Message], history: int | None) -> list[Message]:
    """Returns the last frame of a conversation of frames and replies, after `history` earlier turns or all of them."""
    return conversation if history is None else conversation[-2 * history - 1 :]


def import_openai() -> ModuleType:
    try:
        import openai
    except ImportError as error:
        raise MachineError("playing a model needs the openai package", "pip install 'gbscript[agents]'") from error
    return openai


class ModelPlayer:
    """One episode's conversation: the prompt, the last few frames with their replies, and the new frame."""

    def __init__(self, model: Model, prompt: str) -> None:
        self.usage: Counter[str] = Counter()
        """The tokens of all replies so far."""
        self._model = model
        self._prompt = {"role": "system", "content": prompt}
        self._past: deque[dict[str, Any]] = deque(maxlen=2 * model.history)
        key, url = os.environ.get(KEY_VARIABLE, "").strip(), urlsplit(model.base_url)
        query = dict(parse_qsl(url.query, keep_blank_values=True))
        hidden = (key, url.password or "", *(value for name, value in query.items() if not name.endswith("version")))
        self._secrets = [secret for secret in hidden if len(secret) >= _SHORTEST_SECRET]
        # Older servers ignore max_completion_tokens in silence, whereas newer ones say that they refuse max_tokens.
        self._token_limit = "max_tokens"
        self._openai = import_openai()
        # The client insists on some key. Its own retries would miss the failures that come with HTTP 200.
        self._client = self._openai.OpenAI(
            base_url=url._replace(query="", fragment="").geturl(),
            default_query=query,
            api_key=key or "none",
            max_retries=0,
            timeout=model.timeout,
        )

    def __call__(self, frame: Image) -> Reply:
        shown = frame_message(frame)
        reply = self._ask([self._prompt, *self._past, shown])
        self._past.extend((shown, {"role": "assistant", "content": reply.text or NO_REPLY}))
        self.usage.update(reply.details.get("usage"))
        return reply

    def close(self) -> None:
        self._client.close()

    def _ask(self, messages: list[dict[str, Any]]) -> Reply:
        """Returns the model's reply, trying again after each failure that may pass."""
        retries = 0
        while True:
            began = time.monotonic()
            try:
                reply = self._request(messages)
                break
            except FailedRequest as failure:
                if self._token_limit == "max_tokens" and self._model.max_tokens and failure.refuses_max_tokens:
                    self._token_limit = "max_completion_tokens"
                    continue
                if not failure.may_pass or retries == self._model.retries:
                    raise self._error(failure, retries) from None
                time.sleep(_pause(failure, retries))
                retries += 1
        details = {
            key: self._masked(value) if isinstance(value, str) else value for key, value in reply.details.items()
        }
        details |= {"latency_ms": round((time.monotonic() - began) * 1000), "retries": retries}
        return Reply(self._masked(reply.text), reply.cut_off, details)

    def _request(self, messages: list[dict[str, Any]]) -> Reply:
        options = {"temperature": self._model.temperature, self._token_limit: self._model.max_tokens}
        given = {name: value for name, value in options.items() if value is not None}
        create = self._client.chat.completions.with_raw_response.create
        try:
            response = create(model=self._model.name, messages=messages, **given).http_response
        except self._openai.APIStatusError as error:
            response = error.response
        except self._openai.APIConnectionError as error:
            late = isinstance(error, self._openai.APITimeoutError)
            cause = f"no answer in {self._model.timeout:g} s" if late else f"no answer: {error.__cause__ or error}"
            raise FailedRequest(cause, may_pass=True, hint="check --base-url and --request-timeout") from None
        except (self._openai.OpenAIError, ValueError) as error:
            raise FailedRequest(str(error), may_pass=False) from None
        return read_completion(response.status_code, response.headers, response.text)

    def _error(self, failure: FailedRequest, retries: int) -> EndpointError:
        tries = f" {retries + 1} times" if retries else ""
        return EndpointError(
            self._masked(f"{self._model.shown().base_url} failed{tries}: {failure}")[:500], failure.hint
        )

    def _masked(self, text: str) -> str:
        """Returns a text without the keys, which endpoints quote in their errors."""
        for secret in self._secrets:
            text = text.replace(secret, "***")
        return text


def _pause(failure: FailedRequest, retries: int) -> float:
    """Returns the seconds to wait before a retry. The random part keeps parallel episodes from retrying together."""
    first = _FIRST_RATE_LIMIT_PAUSE if failure.rate_limited else _FIRST_PAUSE
    backoff = first * 2 ** min(retries, 10) * random.uniform(1, 1.2)
    return min(backoff if failure.retry_after is None else failure.retry_after, _LONGEST_PAUSE)
