"""Extracts from a release's docs the names that programs depend on. `make_fixtures` stores them."""

import ast
import re
from importlib import import_module
from pkgutil import walk_packages

import cardhall.api
from tests.support import commands

_SERVICES = ["gateway", "table", "wallet", "matchmaking", "leaderboard"]
#: The docs give these in prose: each subject's pattern, and its message under `cardhall.api`.
_SUBJECTS = {
    "cardhall.play.rummy": "table.v1.log_pb2:PlayBatch",
    "cardhall.play.thirty": "table.v1.log_pb2:PlayBatch",
    "cardhall.play.trail": "table.v1.log_pb2:PlayBatch",
    "cardhall.facts.[0-9]*": "table.v1.log_pb2:Fact",
    "cardhall.wallet.transferred": "wallet.v1.events_pb2:Transferred",
    "cardhall.matchmaking.ticket_created": "matchmaking.v1.events_pb2:TicketCreated",
    "cardhall.matchmaking.ticket_ended": "matchmaking.v1.events_pb2:TicketEnded",
    "cardhall.leaderboard.scores_changed": "leaderboard.v1.events_pb2:ScoresChanged",
    "cardhall.leaderboard.ratings_changed": "leaderboard.v1.events_pb2:RatingsChanged",
    "cardhall.leaderboard.rebuilt": "leaderboard.v1.events_pb2:Rebuilt",
}
_STREAMS = ["CARDHALL_PLAY", "CARDHALL_EVENTS"]


def read_docs(checkout):
    pages = [checkout / "README.md", *sorted((checkout / "docs").glob("*.md"))]
    docs = "\n".join(page.read_text(encoding="utf-8") for page in pages)
    return {
        "imports": sorted({*_imports(docs), *_client_names(), *_generated_clients()}),
        "client": _client_members(docs),
        "commands": dict(_commands([], set(re.findall(r"--[a-z][a-z-]*", docs)))),
        "subjects": _SUBJECTS,
        "streams": _STREAMS,
        "metrics": _metrics(docs),
    }


def _imports(docs):
    """As `module:name`. High Card is the game that the reader of a tutorial adds."""
    for example in re.findall(r"^```python\n(.*?)^```", docs, flags=re.M | re.S):
        for node in ast.walk(ast.parse(example)):
            module = node.module if isinstance(node, ast.ImportFrom) else ""
            if module.startswith("cardhall") and "highcard" not in module:
                yield from (f"{module}:{alias.name}" for alias in node.names)


def _client_names():
    return [f"cardhall.client:{name}" for name in import_module("cardhall.client").__all__]


def _generated_clients():
    """The docs offer them all: "any generated client works"."""
    for found in walk_packages(cardhall.api.__path__, "cardhall.api."):
        names = vars(import_module(found.name)) if found.name.endswith("_rpc") else []
        yield from (f"{found.name}:{name}" for name in names if name.endswith("Client"))


def _client_members(docs):
    """The names in the first column of the Python client's tables, and their keywords."""
    tables = {
        "connect": r"^\| Option of `connect.*\n((?:\|.*\n)+)",
        "Client": r"^## Client\n\n((?:\|.*\n)+)",
        "Table": r"^## Table\n\n((?:\|.*\n)+)",
    }
    members = {}
    for owner, pattern in tables.items():
        rows = re.search(pattern, docs, flags=re.M)[1].splitlines()
        members[owner] = [name for row in rows for name in re.findall("`(.+?)`", row.split("|")[1])]
    members["Turn"] = ["view", "legal_moves", "time_left_s", "play(move)"]
    return members


def _commands(words, flags_in_docs):
    """Each command, with those of its flags that the docs mention."""
    text = commands.cardhall(*words, "--help", COLUMNS="200").stdout
    listed = re.findall(r"^[│ ] ([a-z][a-z-]+)  +\S", text.partition("Commands")[2], flags=re.M)
    if not listed:
        flags = " ".join(re.findall(r"^│[ *]{1,5}((?:--[a-z-]+ +)+)", text, flags=re.M)).split()
        kept = [flag for flag in flags if flag in flags_in_docs and flag != "--help"]
        yield " ".join(["cardhall", *words]), " ".join(kept)
    for word in listed:
        yield from _commands([*words, word], flags_in_docs)


def _metrics(docs):
    """By service, as `name` or `name{label,label}`. Each table's heading says whose they are."""
    section = re.search(r"^## Metrics\n(.*?)(^#|\Z)", docs, flags=re.M | re.S)[1]
    metrics = {service: [] for service in _SERVICES}
    for table in re.findall(r"(?:^\|.*\n)+", section, flags=re.M):
        heading, _, *cells = [row.split("|")[1].lower() for row in table.splitlines()]
        names = [f"cardhall_{name}" for cell in cells for name in re.findall("`(.+?)`", cell)]
        for service in [each for each in _SERVICES if each in heading] or _SERVICES:
            metrics[service] += names
    return metrics
