"""`cardhall token`: a token for an auditor or an operator, from a stack's secrets."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from cardhall.api.common.v1.common_pb2 import Role
from cardhall.cli.output import (
    DEFAULT_DATA,
    CommandError,
    DataOption,
    JsonOption,
    new_app,
    print_json,
)
from cardhall.gateway.names import first_control
from cardhall.gateway.tokens import STAFF_KEY, Tokens
from cardhall.runtime.secrets import Secrets
from cardhall.runtime.world import World

NAME_MAX = 64
HOURS_MAX = 365 * 24

app = new_app()


class StaffRole(StrEnum):
    AUDITOR = "auditor"
    OPERATOR = "operator"


@app.command()
def token(
    role: Annotated[StaffRole, typer.Argument(case_sensitive=False, help="What it allows.")],
    name: Annotated[str, typer.Option(help="Whose it is. Actions are recorded under this name.")],
    hours: Annotated[int, typer.Option(min=1, max=HOURS_MAX, help="How long it lasts.")] = 12,
    data: DataOption = DEFAULT_DATA,
    secrets: Annotated[
        Path | None,
        typer.Option(
            metavar="DIR",
            envvar="CARDHALL_SECRETS",
            help="The gateway's secrets, if they are not in the data folder.",
        ),
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """Print a token for an auditor or an operator."""
    name = name.strip()
    if not 0 < len(name) <= NAME_MAX or first_control(name):
        raise CommandError(f"--name takes 1 to {NAME_MAX} characters, without control characters")
    folder = secrets or data / "secrets"
    if not (folder / STAFF_KEY).is_file():
        raise CommandError(
            f"{folder} has no {STAFF_KEY}. Give --data or --secrets of a stack that has run."
        )
    world = World()
    tokens = Tokens(Secrets(folder, world), world)
    made = tokens.for_staff(name, Role.Value(f"ROLE_{role.name}"), hours * 3_600_000)
    if as_json:
        expires_at_ms = tokens.read_access(made).expires_at_ms
        print_json({"token": made, "role": role, "name": name, "expires_at_ms": expires_at_ms})
    else:
        print(made)
