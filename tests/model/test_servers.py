"""Every way in which a server misbehaves, against a real HTTP server."""

import socket
import time
from email.utils import formatdate

import pytest

from assertdebug.llm.asker import Asker, Prompt
from assertdebug.llm.connection import check_connection
from assertdebug.llm.endpoint import Endpoint
from assertdebug.llm.exchanges import RecordedModel
from assertdebug.llm.http_model import HttpModel, list_models
from assertdebug.llm.model import ContextOverflow, ModelError, UnusableReply, estimate_tokens
from assertdebug.llm.replies import has_closed_block
from assertdebug.values.report import Usage
from assertdebug.values.settings import Budget
from tests.support.scripted_model import DROP, HANG, Response, ScriptedModel, completion, error, fenced

KEY = "key-for-the-test-1234"
SOON = {"Retry-After-Ms": "1"}


@pytest.fixture
def asker_for(tmp_path):
    (tmp_path / "plain.md").write_text("$text")
    return lambda server, **endpoint: Asker(server.model(**endpoint), tmp_path)


async def ask(asker, text="hello", is_whole=bool):
    return (await asker.ask(Prompt("plain", {"text": text}), Budget.of(120), 100, is_whole)).content


@pytest.mark.parametrize(
    ("answer", "message", "requests"),
    [
        (error(401, f"Incorrect API key provided: {KEY}"), "refused the API key.*Set ASSERTDEBUG_API_KEY", 1),
        (error(403, "Forbidden"), "refused the API key", 1),
        (error(404, "model not found"), "no model named 'scripted'.*Check the model's name", 1),
        (error(429, "Pay up", code="insufficient_quota"), "quota .* is used up.*billing", 1),
        (error(429, "Slow down", SOON), "limiting the rate.*Try again", 3),
        (error(429, "Slow down", {"Retry-After": "3600"}), "Try again in 3600 s", 1),
        (error(429, "Slow down", {"Retry-After": formatdate(4e9, usegmt=True)}), r"Try again in \d{9,} s", 1),
        (error(503, "Overloaded", SOON), "failed .HTTP 503: Overloaded.*try again later", 3),
        (error(400, "Not a chat model"), "rejected the request", 1),
        (DROP, "dropped the connection", 3),
        (Response(200, "<html>Sign in</html>"), "not that of an OpenAI-compatible API.*/v1", 1),
        (Response(405, "<html>Not allowed</html>"), "not that of an OpenAI-compatible API.*/v1", 1),
        (Response(404, "<html><p>Gone</p></html>"), r"\(HTTP 404: a web page\)", 1),
        (Response(502, "<!DOCTYPE html>\n<title>Q&amp;A is down</title>", SOON), 'a web page, "Q&A is down"', 3),
        (Response(200, {}), "not that of an OpenAI-compatible API", 1),
        (Response(200, {"choices": [None]}), "not that of an OpenAI-compatible API", 1),
        (error(200, "Unexpected endpoint"), "reported an error .Unexpected endpoint", 1),
        (Response(307, "", {"Location": "/elsewhere"}), "redirects", 1),
    ],
)
async def test_a_lasting_failure_is_explained_and_ends_the_asking(asker_for, answer, message, requests):
    with ScriptedModel(answer) as server:
        asker = asker_for(server, key=KEY)
        with pytest.raises(ModelError, match=message) as raised:
            await ask(asker)
    assert KEY not in str(raised.value)
    assert len(server.requests) == requests
    assert not asker.can_ask(Budget.of(60))


@pytest.mark.parametrize("first", [error(500, "Oops"), DROP, Response(200, "{", {"Content-Length": 99})])
async def test_a_passing_failure_is_retried(asker_for, first):
    with ScriptedModel(first, "fine") as server:
        assert await ask(asker_for(server)) == "fine"


async def test_retry_after_is_waited_for(asker_for):
    times = []

    def limited(_):
        times.append(time.monotonic())
        return "fine" if times[-1] - times[0] >= 1.6 else error(429, "Slow down", {"Retry-After": "1.7"})

    with ScriptedModel(limited) as server:
        assert await ask(asker_for(server)) == "fine"
    assert len(server.requests) == 2


async def test_a_hang_ends_at_the_timeout(asker_for):
    with ScriptedModel(HANG) as server, pytest.raises(ModelError, match=r"within 0\.3 s\. Raise the model timeout"):
        await ask(asker_for(server, timeout=0.3))


async def test_running_out_of_one_phases_time_leaves_the_model_for_the_next(asker_for):
    with ScriptedModel(lambda prompt: HANG if prompt == "slow" else "fine") as server:
        asker = asker_for(server)
        with pytest.raises(ModelError, match="Raise the budget"):
            await asker.ask(Prompt("plain", {"text": "slow"}), Budget.of(0.3), 100)
        assert await ask(asker) == "fine"


async def test_a_closed_port_is_explained():
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        model = HttpModel(Endpoint("m", f"http://127.0.0.1:{reserved.getsockname()[1]}/v1"))
        with pytest.raises(ModelError, match=r"Cannot reach the model at http.*server is running"):
            await check_connection(model)


async def test_rejected_parameters_are_dropped_for_the_rest_of_the_run(asker_for):
    limit = error(400, "'max_tokens' is not supported. Use 'max_completion_tokens' instead.", param="max_tokens")
    with ScriptedModel(limit, error(400, "Unsupported value", param="temperature"), "fine") as server:
        asker = asker_for(server)
        assert [await ask(asker), await ask(asker)] == ["fine", "fine"]
    assert [sorted(set(request.body) - {"model", "messages"}) for request in server.requests] == [
        ["max_tokens", "temperature"],
        ["max_completion_tokens", "temperature"],
        ["max_completion_tokens"],
        ["max_completion_tokens"],
    ]


@pytest.mark.parametrize(
    "overflow",
    [
        error(400, "This model's maximum context length is 1000 tokens.", code="context_length_exceeded"),
        error(500, "the request exceeds the available context size"),
        Response(413, "Too large"),
    ],
)
async def test_an_overflow_is_retried_with_a_shorter_prompt(asker_for, overflow):
    with ScriptedModel(lambda prompt: overflow if len(prompt) > 3000 else "fine") as server:
        assert await ask(asker_for(server), ["long " * 1000, "short"]) == "fine"
    assert server.prompts[1:] == ["short"]


async def test_a_prompt_is_fitted_to_the_window_or_never_sent(asker_for):
    with ScriptedModel("fine") as server:
        asker = asker_for(server, context_window=600)
        await ask(asker, ["a " * 1000, "b " * 500, "c"])
        with pytest.raises(ContextOverflow):
            await ask(asker, "a " * 1000)
    assert server.prompts == ["b " * 500]
    assert asker.can_ask(Budget.of(60))


async def test_a_truncated_reply_is_asked_for_with_more_room(asker_for):
    with ScriptedModel(completion("```python\ndef f(" + "a, " * 90, "length"), "whole") as server:
        assert await ask(asker_for(server), is_whole=has_closed_block) == "whole"
    assert [request.body["max_tokens"] for request in server.requests] == [100, 200]


async def test_a_reply_cut_after_its_code_is_kept(asker_for):
    text = fenced("def f(): return 1") + "\nThis works becau"
    with ScriptedModel(completion(text, "length")) as server:
        assert await ask(asker_for(server), is_whole=has_closed_block) == text


async def test_a_reasoning_model_gets_room_to_think_and_its_reasoning_is_removed(asker_for):
    with ScriptedModel(completion("<think>Let me", "length"), "<think>Hm.</think>\nfine") as server:
        assert await ask(asker_for(server, context_window=32000)) == "fine"
    assert server.requests[1].body["max_tokens"] > 8000


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        (completion(""), "was empty"),
        (completion(None), "was empty"),
        (completion("```python\ndef f(", "length"), "was cut short"),
        (completion(None, refusal="I cannot help."), "refused to answer .I cannot help"),
        (completion("", "content_filter"), "refused to answer"),
        (error(400, "Filtered", code="content_filter"), "refused to answer"),
    ],
)
async def test_an_unusable_reply_leaves_the_model_available(asker_for, answer, message):
    with ScriptedModel(answer) as server:
        asker = asker_for(server)
        with pytest.raises(UnusableReply, match=message):
            await ask(asker, is_whole=has_closed_block)
    assert asker.usage.calls == len(server.requests) <= 2
    assert asker.can_ask(Budget.of(60))


async def test_a_large_model_has_room_to_reason_in_its_first_call(asker_for):
    with ScriptedModel("fine") as server:
        await ask(asker_for(server, context_window=128_000))
    assert server.requests[0].body["max_tokens"] > 8000


@pytest.mark.parametrize(
    "first",
    [error(400, "Could not finish: max_tokens or model output limit was reached."), completion("The", "length")],
)
async def test_a_reply_that_reasoning_used_up_is_asked_for_with_all_the_room(asker_for, first):
    with ScriptedModel(first, "fine") as server:
        assert await ask(asker_for(server), is_whole=has_closed_block) == "fine"
    assert server.requests[1].body["max_tokens"] > 4000


@pytest.mark.parametrize(
    "first",
    [
        error(429, "You exceeded your current quota. Please retry in 0.01s."),
        error(200, "Provider returned error", code=502),
        Response(200, {"choices": [{"error": {"code": 429, "message": "Slow down"}, "message": {"content": ""}}]}),
    ],
)
async def test_a_passing_failure_in_disguise_is_retried(asker_for, first):
    with ScriptedModel(first, "fine") as server:
        assert await ask(asker_for(server)) == "fine"


async def test_azures_v1_address_is_used_as_it_is():
    with ScriptedModel("fine") as server:
        await check_connection(HttpModel(Endpoint("mine", server.url.replace("/v1", "/openai/v1/"), KEY, "preview")))
    assert server.requests[0].path == "/openai/v1/chat/completions"


def test_a_server_without_tls_is_taken_to_have_a_small_window():
    assert [Endpoint("m", f"{scheme}://box.invalid/v1").window for scheme in ("http", "https")] == [4096, 32_000]


async def test_missing_usage_is_estimated_and_marked(asker_for):
    with ScriptedModel("counted", completion("not counted", usage=False)) as server:
        asker = asker_for(server)
        await ask(asker)
        assert asker.usage == Usage(1, 100, 20, estimated=False)
        await ask(asker)
    assert asker.usage == Usage(2, 100 + estimate_tokens("hello"), 20 + estimate_tokens("not counted"), estimated=True)


async def test_calls_stop_at_the_budget(asker_for):
    with ScriptedModel("fine") as server:
        asker = asker_for(server)
        await ask(asker)
        with pytest.raises(UnusableReply, match="budget"):
            await asker.ask(Prompt("plain", {"text": "again"}), Budget(time.monotonic() + 60, model_calls=1), 100)
    assert server.prompts == ["hello"]


async def test_the_environment_cannot_change_the_key_or_the_address(monkeypatch):
    with ScriptedModel("fine") as server, ScriptedModel("other") as other:
        for name in ("OPENAI_BASE_URL", "HTTP_PROXY"):
            monkeypatch.setenv(name, other.url)
        monkeypatch.setenv("OPENAI_API_KEY", KEY)
        await check_connection(server.model())
    assert KEY not in str(server.requests[0].headers)
    assert not other.requests


async def test_azure_gets_its_own_path_and_header():
    with ScriptedModel("fine") as server:
        await check_connection(HttpModel(Endpoint("mine", server.url.removesuffix("/v1"), KEY, "2024-10-21")))
    [request] = server.requests
    assert request.path == "/openai/deployments/mine/chat/completions?api-version=2024-10-21"
    assert request.headers["api-key"] == KEY


async def test_models_are_listed():
    with ScriptedModel("") as server:
        assert await list_models(server.model().endpoint) == ["another", "scripted"]
        with pytest.raises(ModelError, match="ends in /v1"):
            await list_models(Endpoint("", server.url.removesuffix("/v1")))


async def test_the_log_has_exactly_what_was_sent_and_received(tmp_path):
    (tmp_path / "plain.md").write_text("$text")
    log = []
    with ScriptedModel("<think>a</think>b", error(401, "No")) as server:
        asker = Asker(RecordedModel(server.model(), log.append), tmp_path)
        await ask(asker, "password='hunter22'")
        with pytest.raises(ModelError):
            await ask(asker)
    assert [exchange.messages[0].content for exchange in log] == server.prompts == ["password='<secret-1>'", "hello"]
    assert "(tokens: 100 in, 20 out) ===\n<think>a</think>b" in log[0].text
    assert "needs an API key" in log[1].text
