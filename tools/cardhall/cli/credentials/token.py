"""`cardhall token`: a token for an auditor or an operator, from a stack's secrets."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from cardhall.api.common.v1.common_pb2 import Role
from cardhall.characters import first_control
from cardhall.cli.common.options import DEFAULT_DATA, DataOption, JsonOption, SecretsOption
from cardhall.cli.common.output import CommandError, new_app, print_json
from cardhall.gateway.auth.tokens import STAFF_KEY, TokenSigner
from cardhall.runtime.secrets import SecretStore
from cardhall.runtime.world import World

NAME_MAX = 64
HOURS_MAX = 365 * 24

app = new_app()


class StaffRole(StrEnum):
    """The roles for which this command makes tokens."""

    AUDITOR = "auditor"
    OPERATOR = "operator"


@app.command()
def token(
    role: Annotated[StaffRole, typer.Argument(case_sensitive=False, help="What it allows.")],
    name: Annotated[str, typer.Option(help="Whose it is. Actions are recorded under this name.")],
    hours: Annotated[int, typer.Option(min=1, max=HOURS_MAX, help="How long it lasts.")] = 12,
    data: DataOption = DEFAULT_DATA,
    secrets: SecretsOption = None,
    as_json: JsonOption = False,
) -> None:
    """Print a token for an auditor or an operator."""
    name, folder = name.strip(), secrets or data / "secrets"
    made = staff_token(folder, name, Role.Value(f"ROLE_{role.name}"), hours)
    if as_json:
        expires_at_ms = _tokens(folder).read_access(made).expires_at_ms
        print_json({"token": made, "role": role, "name": name, "expires_at_ms": expires_at_ms})
    else:
        print(made)


def staff_token(folder: Path, name: str, role: Role.ValueType, hours: int) -> str:
    if not 0 < len(name.strip()) <= NAME_MAX or first_control(name):
        raise CommandError(f"--name takes 1 to {NAME_MAX} characters, without control characters")
    if not (folder / STAFF_KEY).is_file():
        raise CommandError(
            f"{folder} has no {STAFF_KEY}. Give --data or --secrets of a stack that has run."
        )
    return _tokens(folder).for_staff(name.strip(), role, hours * 3_600_000)


def _tokens(folder: Path) -> TokenSigner:
    world = World()
    return TokenSigner(SecretStore(folder, world), world)
