"""The entry point. A subcommand is imported only when it runs, so each starts quickly."""

import os
import sys
from importlib import import_module
from importlib.metadata import version

import typer

from cardhall.cli.common.output import EXIT_BAD_USAGE, CommandError
from cardhall.compiled.loading import use_build
from cardhall.refusals import Refused, quoted
from cardhall.runtime.settings import SettingsError

#: Each name is a module or a package beside this one, with a Typer `app`.
COMMANDS = {
    "up": "Start and supervise the whole stack on loopback",
    "serve": "Run one service",
    "demo": "Watch bots play, then see the payouts, the leaderboard and the audit",
    "bots": "Send bots to join the players who allow it",
    "rummy": "Solve hands, and set bots against each other",
    "audit": "Verify, export, list and replay hands; check the ledger and the shuffles",
    "sim": "Run all services through seeded faults, and check that nothing is lost",
    "bench": "Measure moves a second, latency, CPU and memory under load",
    "compile": "Compile the path of a move to machine code, for speed",
    "keys": "Print or rotate the keys that seal hands",
    "admin": "Find and ban players, adjust chips, close tables, drain nodes",
    "secrets": "Make all of a stack's secrets ahead of its first start",
    "token": "Make a token for an auditor or an operator",
    "leaderboard": "Rebuild the leaderboards from the logs",
    "backup": "Copy all data as of one moment, while play goes on",
    "restore": "Make a data folder or a database from a backup",
    "chaos": "Kill and freeze real processes under load, then look for losses",
    "move": "Move a stopped stack's SQLite files into PostgreSQL",
    "protos": "Write the .proto files, for clients in other languages",
}


def _usage() -> str:
    rows = "\n".join(f"  {name:<13}{summary}" for name, summary in COMMANDS.items())
    return (
        "Usage: cardhall COMMAND [OPTIONS]\n\nAn event-sourced backend for card games.\n\n"
        f"Commands:\n{rows}\n\nRun `cardhall COMMAND --help` for a command's options."
    )


def _run(name: str, arguments: list[str]) -> None:
    if name in ("--help", "-h", "help"):
        print(_usage())
    elif name == "--version":
        print(f"cardhall {version('cardhall')}")
    elif name in COMMANDS:
        if name == "serve":  # so an audit checks compiled services against the plain source
            use_build()
        app: typer.Typer = import_module(f"cardhall.cli.{name}").app
        app(arguments, prog_name=f"cardhall {name}")
    else:
        raise CommandError(f"there is no command {quoted(name)}. Run `cardhall --help`.")


def _configure_grpc() -> None:
    """grpcio reads these as it is imported, and child processes inherit them."""
    # Its own log would break the format of ours, and any client can make it write lines.
    os.environ.setdefault("GRPC_VERBOSITY", "NONE")
    # Every child is a new program, so gRPC need not stop its threads around a fork.
    os.environ.setdefault("GRPC_ENABLE_FORK_SUPPORT", "0")


def main() -> None:
    _configure_grpc()
    name, *arguments = sys.argv[1:] or ["--help"]
    try:
        _run(name, arguments)
    except BrokenPipeError:
        # The reader left, as `head` does. Python would complain again when it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except (CommandError, SettingsError, Refused, OSError) as error:
        print(f"cardhall: {error}", file=sys.stderr)
        sys.exit(EXIT_BAD_USAGE)
