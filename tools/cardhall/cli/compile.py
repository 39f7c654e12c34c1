"""`cardhall compile`"""

import sys
from typing import Annotated

import typer

from cardhall.cli.common.options import JsonOption
from cardhall.cli.common.output import CommandError, new_app, print_json
from cardhall.compiled import building
from cardhall.compiled.loading import current_build

app = new_app()


@app.command()
def compile_modules(
    remove: Annotated[bool, typer.Option("--remove", help="Go back to plain Python.")] = False,
    as_json: JsonOption = False,
) -> None:
    """Compile the path of a move to machine code. Services use it from their next start."""
    if remove:
        outcome = "Removed the compiled code." if building.remove() else "Nothing was compiled."
    elif current_build():
        outcome = "The compiled code is up to date."
    else:
        try:
            building.build(lambda step: print(step, file=sys.stderr))
        except building.BuildFailed as error:
            raise CommandError(f"cannot compile: {error}") from error
        outcome = "Compiled. Services use it from their next start."
    if as_json:
        folder = current_build()
        print_json({"compiled": bool(folder), "folder": str(folder or "")})
    else:
        print(outcome)
