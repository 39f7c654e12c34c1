"""`cardhall protos`: writes out the API's .proto files."""

import shutil
from pathlib import Path
from typing import Annotated

import typer

from cardhall.api.common.v1 import common_pb2
from cardhall.cli.common.options import JsonOption
from cardhall.cli.common.output import new_app, print_json

app = new_app()


def _source() -> Path:
    """A wheel carries the files beside the generated code, and a checkout at its top."""
    api = Path(common_pb2.__file__).parents[2]
    return api / "protos" if (api / "protos").is_dir() else api.parents[2] / "protos"


@app.command()
def protos(
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where to write them.")],
    as_json: JsonOption = False,
) -> None:
    """Write the .proto files, for clients in other languages."""
    source = _source()
    names = sorted(path.relative_to(source) for path in source.rglob("*.proto"))
    for name in names:
        (out / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(source / name, out / name)
    if as_json:
        print_json({"files": [str(name) for name in names]})
    else:
        print(f"Wrote {len(names)} files under {out}.")
