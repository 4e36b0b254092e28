"""Reading the answer of a chat completions endpoint: the model's reply, or why there is none."""

from __future__ import annotations

import contextlib
import json
import re
import time
from collections.abc import Mapping
from dataclasses import dataclass
from email.utils import parsedate_to_datetime
from http import HTTPStatus
from typing import Any

from gbscript.steps.agent_loop.turns import Reply

_PASSING_STATUSES = (HTTPStatus.REQUEST_TIMEOUT, HTTPStatus.CONFLICT, HTTPStatus.TOO_MANY_REQUESTS)
_CONTEXT_OVERFLOW = re.compile(r"context.(length|window|size)|prompt.is.too.long|too.many.images", re.IGNORECASE)
_WHOLE_REASONS = (
    "",
    "stop",
    "eos",
    "eos_token",
    "end_turn",
    "stop_sequence",
    "complete",
    "tool_calls",
    "function_call",
)
"""The values of finish_reason with which the model itself ended its reply. Some servers give none."""
_LENGTH_REASONS = ("length", "model_length", "max_tokens", "content_filter")
"""Those with which a limit that the model could have kept to ended it. Any other value is the server's failure."""
_HINTS: dict[int, str] = {
    HTTPStatus.UNAUTHORIZED: "check OPENAI_API_KEY",
    HTTPStatus.FORBIDDEN: "check OPENAI_API_KEY and --model",
    HTTPStatus.NOT_FOUND: "check --base-url and --model",
}


@dataclass
class FailedRequest(Exception):
    """A request brought no reply of the model's own."""

    cause: str
    may_pass: bool
    """Whether the same request is worth sending again."""
    hint: str | None = None
    rate_limited: bool = False
    retry_after: float | None = None
    """The seconds that the endpoint has asked for."""

    def __str__(self) -> str:
        return self.cause

    @property
    def refuses_max_tokens(self) -> bool:
        return not self.may_pass and "max_completion_tokens" in self.cause


def read_completion(status: int, headers: Mapping[str, str], body: str) -> Reply:
    """Returns the reply in an HTTP response, or raises FailedRequest."""
    try:
        answer = json.loads(body)
    except (ValueError, RecursionError):
        answer = None
    error = _field(answer, "error")
    if status >= HTTPStatus.MULTIPLE_CHOICES:
        raise _refusal(status, error or body, headers)
    if not isinstance(answer, dict):
        cut = body.lstrip()[:1] in ("", "{")  # a web page in its place means a wrong address, which no retry mends
        cause = f"its answer is {'cut-off JSON' if cut else 'not a chat completion'}: {body.strip()[:200]}"
        raise FailedRequest(cause, cut, None if cut else "check --base-url", retry_after=_retry_after(headers))
    choices = answer.get("choices")
    choice = choices[0] if isinstance(choices, list) and choices else None
    message, reason = _field(choice, "message"), str(_field(choice, "finish_reason") or "").lower()
    # A router answers 200 as soon as it has passed a request on, so a later failure can only come in the body.
    if (error := error or _field(choice, "error")) or broke_off(reason):
        failure = _refusal(status, error or f"the reply ended with finish_reason '{reason}'", headers)
        failure.may_pass = True
        raise failure
    if not isinstance(message, dict):
        raise FailedRequest(f"its answer holds no reply: {body.strip()[:200]}", True, retry_after=_retry_after(headers))
    content = message.get("content")
    reasoning = _text(message.get("reasoning_content") or message.get("reasoning")) or _text(content, "thinking")
    details = {"reasoning": reasoning, "usage": _usage(answer.get("usage"))}
    text = _text(content) or _text(message.get("refusal"))
    return Reply(text, reason in _LENGTH_REASONS, {key: value for key, value in details.items() if value})


def broke_off(finish_reason: str | None) -> bool:
    """Tells whether a reply may be a fragment that a failure of the server has left."""
    return (finish_reason or "").lower() not in _WHOLE_REASONS + _LENGTH_REASONS


def _field(mapping: Any, key: str) -> Any:
    return mapping.get(key) if isinstance(mapping, dict) else None


def _text(content: Any, kind: str = "text") -> str:
    """Returns the text of one kind in a message's content, which is a string or a list of blocks."""
    if not isinstance(content, list):
        return content if isinstance(content, str) and kind == "text" else ""
    blocks = (block for block in content if isinstance(block, str) or _field(block, kind))
    return "".join(_text(block, kind) if isinstance(block, str) else _text(block[kind]) for block in blocks)


def _usage(usage: Any) -> dict[str, int]:
    counts = {name: _field(usage, name) for name in ("prompt_tokens", "completion_tokens", "total_tokens")}
    counts["reasoning_tokens"] = _field(_field(usage, "completion_tokens_details"), "reasoning_tokens")
    return {name: count for name, count in counts.items() if isinstance(count, int)}


def _refusal(status: int, error: Any, headers: Mapping[str, str]) -> FailedRequest:
    """Returns the failure for an error object, or for a body that is none. With HTTP 200, its code is the status."""
    code, words = _field(error, "code"), str(_field(error, "message") or error).strip()
    status = code if status == HTTPStatus.OK and isinstance(code, int) else status
    cause, retry_after = f"HTTP {status}: {words}", _retry_after(headers)
    if status == HTTPStatus.PAYMENT_REQUIRED or "insufficient_quota" in (code, _field(error, "type")):
        return FailedRequest(f"the account is out of credit ({cause})", False, "add credit, then use --resume")
    if status == HTTPStatus.TOO_MANY_REQUESTS:
        return FailedRequest(f"rate limit ({cause})", True, "try fewer --jobs or more --retries", True, retry_after)
    may_pass = status in _PASSING_STATUSES or status >= HTTPStatus.INTERNAL_SERVER_ERROR
    too_long = status == HTTPStatus.REQUEST_ENTITY_TOO_LARGE or _CONTEXT_OVERFLOW.search(f"{code} {words}")
    hint = "send fewer frames with --history, or smaller ones with agent_loop's `scale`" if too_long else None
    return FailedRequest(cause, may_pass, hint or _HINTS.get(status), retry_after=retry_after)


def _retry_after(headers: Mapping[str, str]) -> float | None:
    """Returns the seconds in Retry-After-Ms, or in Retry-After, which may also hold a date."""
    for name, unit in ("retry-after-ms", 0.001), ("retry-after", 1):
        if re.fullmatch(r"[0-9]+(\.[0-9]+)?", headers.get(name, "")):
            return float(headers[name]) * unit
    with contextlib.suppress(ValueError):
        return max(0.0, parsedate_to_datetime(headers.get("retry-after", "")).timestamp() - time.time())
    return None
