"""The model client, against a real server on loopback."""

import json
import time
import types
from email.utils import formatdate

import numpy as np
import pytest

from gbscript.agents import model
from gbscript.agents.model import EndpointError, Model, ModelPlayer
from gbscript.steps.agent_loop.turns import Reply
from tests.agents.endpoint import Endpoint, completion, decoded, frames_in, refusal

KEY = "sk-test-0123456789"
FRAMES = np.random.default_rng(0).integers(0, 256, (4, 6, 8, 3), np.uint8)


@pytest.fixture(autouse=True)
def key(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)


def ask(endpoint, frames=FRAMES[:1], **options):
    player = ModelPlayer(Model("pixels", endpoint.url, **options), "Play.")
    try:
        return [player(frame) for frame in frames]
    finally:
        player.close()


@pytest.mark.parametrize("history", [0, 2])
def test_a_request_holds_the_prompt_the_options_and_the_latest_frames(history):
    with Endpoint(lambda number: completion(f"reply {number}")) as endpoint:
        ask(endpoint, FRAMES, history=history, temperature=0.0, max_tokens=9)
    request = endpoint.requests[-1]
    assert np.array_equal([decoded(frame) for frame in frames_in(request)], FRAMES[3 - history :])
    said = [message["content"] for message in request["messages"] if message["role"] != "user"]
    assert said == ["Play.", *(f"reply {number}" for number in range(3 - history, 3))]
    assert (request["model"], request["temperature"], request["max_tokens"]) == ("pixels", 0, 9)
    assert endpoint.keys == {f"Bearer {KEY}"}


def test_rate_limits_server_errors_and_timeouts_are_retried():
    answers = [3.0, refusal(429), refusal(503), completion("at last")]
    with Endpoint(lambda number: answers[min(number, 3)]) as endpoint:
        assert ask(endpoint, timeout=0.5) == [Reply("at last")]


@pytest.mark.parametrize(
    ("answer", "requests"), [(refusal(500), 3), (refusal(401, f"bad key {KEY}"), 1), ((200, "<html>"), 1)]
)
def test_an_endpoint_that_keeps_failing_is_an_error_without_the_key(answer, requests):
    with Endpoint(lambda _: answer) as endpoint, pytest.raises(EndpointError) as caught:
        ask(endpoint, retries=2)
    assert len(endpoint.requests) == requests
    assert endpoint.url in caught.value.message
    assert KEY not in caught.value.message


def test_the_query_of_an_address_follows_the_path_and_a_key_in_it_is_never_shown():
    with Endpoint(lambda _: refusal(404, "no /v1?code=0123456789")) as endpoint:
        endpoint.url += "?api-version=1&code=0123456789"
        with pytest.raises(EndpointError, match=r"/v1\?api-version=1 failed.*code=\*\*\*"):
            ask(endpoint)
    assert endpoint.paths == {"/v1/chat/completions?api-version=1&code=0123456789"}


def test_empty_and_cut_off_replies_are_replies():
    answers = [completion(None), completion("<act", "length")]
    with Endpoint(answers.__getitem__) as endpoint:
        assert ask(endpoint, FRAMES[:2]) == [Reply(""), Reply("<act", cut_off=True)]


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        (completion("<action>left</action>", "error"), "finish_reason 'error'"),
        ((200, {"choices": [], "error": {"code": 502, "message": "provider down"}}), "HTTP 502: provider down"),
        ((200, {"choices": [{"message": {"content": ""}, "error": {"code": 429, "message": "slow"}}]}), "rate limit"),
        (completion("<action>left</action>", "insufficient_system_resource"), "insufficient_system_resource"),
        (completion("<action>left</action>", "network_error"), "network_error"),
        ((200, {"choices": []}), "holds no reply"),
        ((200, json.dumps(completion("left")[1])[:70]), "cut-off JSON"),
        ((200, "\n  \n"), "cut-off JSON"),
    ],
    ids=range(8),
)
def test_a_failure_that_comes_with_http_200_is_retried_and_then_an_error(answer, cause):
    with Endpoint(lambda number: completion("at last") if number == 2 else answer) as endpoint:
        (reply,) = ask(endpoint, retries=2)
        with pytest.raises(EndpointError, match=f"failed 3 times.*{cause}"):
            ask(endpoint, retries=2)
    assert (reply.text, reply.details["retries"], len(endpoint.requests)) == ("at last", 2, 6)


@pytest.fixture
def pauses(monkeypatch):
    """The player's pauses, which are noted and not spent."""
    noted = []
    monkeypatch.setattr(model, "time", types.SimpleNamespace(sleep=noted.append, monotonic=time.monotonic))
    return noted


def test_a_rate_limit_that_names_no_time_is_outlasted_for_a_minute_and_then_named(pauses):
    with Endpoint(lambda _: refusal(429) if sum(pauses) < 60 else completion("at last"), headers={}) as endpoint:
        assert ask(endpoint) == [Reply("at last")]
    with Endpoint(lambda _: refusal(429), headers={}) as endpoint, pytest.raises(EndpointError) as caught:
        ask(endpoint)
    assert "rate limit" in caught.value.message
    assert "--base-url" not in caught.value.hint


def test_retry_after_is_obeyed_as_seconds_and_as_a_date_and_an_empty_account_is_not_retried(pauses):
    for header in "17", formatdate(time.time() + 50, usegmt=True):
        with Endpoint([refusal(429), completion("")].__getitem__, {"Retry-After": header}) as endpoint:
            ask(endpoint)
    empty = refusal(429, type="insufficient_quota", code="insufficient_quota")
    with Endpoint(lambda _: empty) as endpoint, pytest.raises(EndpointError, match="out of credit"):
        ask(endpoint)
    assert pauses == [17, pytest.approx(40, abs=10)]


def test_an_endpoint_that_wants_max_completion_tokens_gets_it_from_then_on():
    words = "Unsupported parameter: 'max_tokens' is not supported with this model. Use 'max_completion_tokens' instead."
    refused = refusal(400, words, param="max_tokens", code="unsupported_parameter")
    with Endpoint(lambda n: refused if "max_tokens" in endpoint.requests[n] else completion("go")) as endpoint:
        assert ask(endpoint, FRAMES[:2], max_tokens=9, retries=0) == [Reply("go")] * 2
    assert [request.get("max_completion_tokens") for request in endpoint.requests] == [None, 9, 9]


def test_blocks_of_content_are_read_as_text_and_reasoning_is_kept_apart():
    thought = {"type": "thinking", "thinking": [{"type": "text", "text": "<action>up</action>?"}]}
    blocks = [thought, {"type": "text", "text": "I go\n<action>"}, {"type": "text", "text": "left</action>"}]
    answers = [completion(blocks), completion("a", reasoning_content=KEY), completion("b", reasoning="hm")]
    with Endpoint(answers.__getitem__) as endpoint:
        replies = ask(endpoint, FRAMES[:3])
    assert [reply.text for reply in replies] == ["I go\n<action>left</action>", "a", "b"]
    assert [reply.details["reasoning"] for reply in replies] == ["<action>up</action>?", "***", "hm"]
    assert replies[0].details["usage"] == {"prompt_tokens": 1, "completion_tokens": 1, "total_tokens": 2}


def test_a_prompt_that_is_too_long_is_an_error_that_names_history():
    answer = refusal(400, "Too many tokens.", code="context_length_exceeded")
    with Endpoint(lambda _: answer) as endpoint, pytest.raises(EndpointError) as caught:
        ask(endpoint)
    assert "--history" in caught.value.hint
