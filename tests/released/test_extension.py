"""The extension's commands and settings."""

import json
from pathlib import Path

MANIFEST = json.loads((Path(__file__).parents[2] / "package.json").read_text("utf-8"))
COMMANDS = """debug debugExample debugExpecting addAssertions removeAssertions decompose implement pickIteration
restoreDismissed replay debugLive showTrace clear chooseModel showExchanges showLog restart openExample"""
SETTINGS = {
    "python": ({"string"}, ()),
    "budget": ({"number", "null"}, ()),
    "assertionDensity": ({"string", "null"}, (None, "sparse", "normal", "dense")),
    "runOnSave": ({"boolean"}, ()),
    "model.provider": ({"string"}, ("none", "editor", "openai", "azure", "compatible")),
    "model.name": ({"string"}, ()),
    "model.baseUrl": ({"string"}, ()),
    "model.apiVersion": ({"string"}, ()),
    "model.contextWindow": ({"integer", "null"}, ()),
    "model.timeout": ({"number", "null"}, ()),
}


def listed(value: object) -> list:
    return value if isinstance(value, list) else [value]


def test_it_keeps_its_identity_and_its_commands():
    assert (MANIFEST["publisher"], MANIFEST["name"]) == ("assertdebug", "assertdebug")
    offered = {entry["command"] for entry in MANIFEST["contributes"]["commands"]}
    assert {f"assertdebug.{name}" for name in COMMANDS.split()} <= offered


def test_each_setting_takes_what_it_took():
    sections = listed(MANIFEST["contributes"]["configuration"])
    offered = {name: setting for section in sections for name, setting in section["properties"].items()}
    for name, (types, choices) in SETTINGS.items():
        setting = offered[f"assertdebug.{name}"]
        assert types <= set(listed(setting["type"])) and set(choices) <= set(setting.get("enum", choices)), name
