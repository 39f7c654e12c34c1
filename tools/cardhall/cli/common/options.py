"""Options that mean the same in every command that has them."""

from pathlib import Path
from typing import Annotated

import typer

from cardhall.cli.common.output import CommandError

DEFAULT_DATA = Path("cardhall-data")

JsonOption = Annotated[
    bool, typer.Option("--json", help="Print one JSON object; progress goes to standard error.")
]
DataOption = Annotated[
    Path, typer.Option("--data", metavar="DIR", help="The folder that holds all a stack stores.")
]
ConfigOption = Annotated[
    Path | None,
    typer.Option("--config", metavar="FILE", envvar="CARDHALL_CONFIG", help="Settings in TOML."),
]
SecretsOption = Annotated[
    Path | None,
    typer.Option(
        metavar="DIR",
        envvar="CARDHALL_SECRETS",
        help="The stack's secrets, if they are not in the data folder.",
    ),
]

#: For commands that find the data as the services do, from the settings.
StoredDataOption = Annotated[
    Path | None, typer.Option("--data", metavar="DIR", help="Overrides the setting `data`.")
]
DatabaseUrlOption = Annotated[
    str | None,
    typer.Option("--database-url", metavar="URL", help="Overrides the setting `database_url`."),
]

TlsOption = Annotated[bool, typer.Option("--tls", help="Encrypt the connection.")]
CaFileOption = Annotated[
    Path | None, typer.Option(metavar="PEM", help="Encrypt, and trust only this authority.")
]


def pasted_token(text: str) -> str:
    """The token, without the whitespace or byte order mark that pasting adds."""
    token = text.strip().removeprefix("\ufeff")
    if not (token.isascii() and token.isprintable()):
        raise CommandError("that is not a token. Copy it again, or make one with `cardhall token`.")
    return token
