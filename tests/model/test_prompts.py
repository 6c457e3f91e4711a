import argparse

import pytest

from assertdebug.bench.signatures import signature_from_test
from assertdebug.cli.model_choice import model_from
from assertdebug.cli.model_options import add_model_options
from assertdebug.llm.model import ModelError
from assertdebug.llm.redaction import Redactor
from assertdebug.llm.templates import render
from assertdebug.values.errors import RunError

# Assembled here so that secret scanners pass over this file.
SHAPED = ["sk-" + "a1" * 12, "ghp_" + "B2" * 18, "AKIA" + "X" * 16, "eyJ" + "a" * 12 + "." + "b" * 12]


@pytest.mark.parametrize(
    ("text", "secret"),
    [
        *((f"value='{secret}'", secret) for secret in SHAPED),
        ('DB_PASSWORD = "open sesame"', "open sesame"),
        ('def f(api_key: str | None = "abcdefgh"):', "abcdefgh"),
        ("config={'client_secret': 'swordfish'}, echo='swordfish'", "swordfish"),
        ('os.environ.get("AUTH_TOKEN", "f00dfacef00d")', "f00dfacef00d"),
        ('SECRET_KEY = (\n    "too long for one line"\n)', "too long"),
        ('os.getenv("DB_PASSWORD", default="swordfish")', "swordfish"),
        ("{'Cookie': 'id=abcd; other=1'}", "abcd"),
        ("url='postgres://me:letmein@db/shop'", "letmein"),
        ("'https://host/path?a=1&access_token=abcd1234'", "abcd1234"),
        ("{'X': 'Bearer abc123def456'}", "abc123def456"),
        ("-----BEGIN RSA PRIVATE" + " KEY-----\\nMIIEow\\nIBAAKC...", "MIIEow"),
    ],
)
def test_secrets_are_hidden(text, secret):
    redacted = Redactor().redact(text)
    assert secret not in redacted
    assert "<secret-1>" in redacted


@pytest.mark.parametrize(
    "text",
    [
        "token='while'",
        "key='name'",
        "passed='true'",
        "if password == other:",
        "    pass\n    x = 'abcd'",
        "secret=''",
        "cookie='session'",
    ],
)
def test_ordinary_code_is_left_alone(text):
    assert Redactor().redact(text) == text


def test_a_secret_of_the_environment_is_hidden_even_when_cut(monkeypatch):
    monkeypatch.setenv("SHOP_TOKEN", "quite-an-ordinary-looking-value")
    assert Redactor().redact("x='quite-an-ordinary-lo...'") == "x='<secret-1>...'"


def test_a_secret_of_the_environment_is_hidden_even_when_escaped(monkeypatch):
    secret = "back\\slash\nand a break"
    monkeypatch.setenv("SHOP_PASSWORD", secret)
    assert Redactor().redact(f"x={secret!r}") == "x='<secret-1>'"


def test_only_secrets_of_the_source_are_put_back():
    redactor = Redactor("password = 'in-the-source'")
    sent = redactor.redact("x='in-the-source', secret='at-run-time'")
    assert sent == "x='<secret-1>', secret='<secret-2>'"
    assert redactor.restore(sent) == "x='in-the-source', secret='<secret-2>'"


def test_a_users_template_wins_and_values_stay_text(tmp_path):
    (tmp_path / "repair.md").write_text("Mend $code for $$5.\n\nHint: $hint\n\nThanks.")
    assert render("repair", {"code": "$hint", "hint": ""}, tmp_path) == "Mend $hint for $5.\n\nThanks."


@pytest.mark.parametrize(("text", "message"), [("$coed", r"uses \$coed.*only \$code"), ("5 $", r"Write \$\$")])
def test_a_faulty_template_is_explained(tmp_path, text, message):
    (tmp_path / "repair.md").write_text(text)
    with pytest.raises(ModelError, match=message):
        render("repair", {"code": ""}, tmp_path)


@pytest.mark.parametrize(
    ("test", "header", "call"),
    [
        ("assert mix([1], 'a') == 42", "def mix(arg1: list, arg2: str):", "mix([1], 'a')"),
        ("assert set(mix(Box(), by=2.5)) == {42}", "def mix(arg1, by: float):", "mix(Box(), by=2.5)"),
    ],
)
def test_a_signature_is_read_from_a_test_without_its_answer(test, header, call):
    signature = signature_from_test(test, "mix")
    assert (signature.header, signature.call) == (header, call)
    assert signature_from_test(test, "other") is None


@pytest.fixture
def chosen(monkeypatch):
    for name in ("ASSERTDEBUG_MODEL", "ASSERTDEBUG_API_KEY", "OPENAI_API_KEY", "OPENAI_BASE_URL"):
        monkeypatch.delenv(name, raising=False)
    parser = argparse.ArgumentParser()
    add_model_options(parser)
    return lambda line: model_from(parser.parse_args(line.split()))


def test_azure_is_never_sent_openais_key(chosen, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "for-openai")
    monkeypatch.setenv("AZURE_OPENAI_API_KEY", "for-azure")
    assert chosen("--model m --base-url https://mine.openai.azure.com/openai/v1/").endpoint.key == "for-azure"


def test_a_key_alone_chooses_no_model(chosen, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "abc")
    assert chosen("") is None
    monkeypatch.setenv("ASSERTDEBUG_MODEL", "mine")
    assert (chosen("").name, chosen("").endpoint.key) == ("mine", "abc")
    assert chosen("--no-model") is None


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("--base-url http://localhost/v1", "Add --model"),
        ("--model m", "Set OPENAI_API_KEY"),
        ("--model m --base-url localhost:1234", "not an HTTP address"),
        ("--model m --base-url http://localhost:port", "not an HTTP address"),
        ("--model m --model-timeout nan", "positive number"),
        ("--model m --context-window 5", "at least 512"),
        ("--model m --base-url http://localhost/v1 --model-log .", "Cannot write"),
    ],
)
def test_bad_options_are_explained(chosen, line, message):
    with pytest.raises(RunError, match=message):
        chosen(line)


def test_a_file_of_code_is_no_secret():
    text = "('test_tokenize', 'test/test_fstring.py')"
    assert Redactor().redact(text) == text


def test_a_secret_of_the_env_file_is_hidden():
    redactor = Redactor()
    redactor.learn_variables([("SHOP_TOKEN", "plain words here")])
    assert redactor.redact("got plain words here") == "got <secret-1>"
