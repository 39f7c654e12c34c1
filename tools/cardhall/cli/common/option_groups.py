"""Options that several commands share, declared once as the fields of a dataclass."""

import inspect
from collections.abc import Callable
from dataclasses import is_dataclass
from functools import wraps
from typing import Any

import typer


def with_groups(command: Callable[..., None]) -> Callable[..., None]:
    """Gives a command each dataclass's options in place of its parameter of that type."""
    own = inspect.signature(command).parameters.values()
    groups: dict[str, Any] = {p.name: p.annotation for p in own if is_dataclass(p.annotation)}
    fields = {name: inspect.signature(kind).parameters for name, kind in groups.items()}

    @wraps(command)
    def run(**options: Any) -> None:
        for name, kind in groups.items():
            options[name] = kind(**{field: options.pop(field) for field in fields[name]})
        command(**options)

    parameters = [each for each in own if each.name not in groups]
    parameters += [each for shared in fields.values() for each in shared.values()]
    parameters = [each.replace(kind=each.KEYWORD_ONLY) for each in parameters]
    run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    run.__annotations__ = {each.name: each.annotation for each in parameters}
    return run


def panel_option(
    panel: str, name: str, metavar: str, text: str, envvar: str | None = None
) -> object:
    """An option that `--help` lists under a heading."""
    return typer.Option(
        name, metavar=metavar, help=text, envvar=envvar, rich_help_panel=panel, show_default=False
    )
