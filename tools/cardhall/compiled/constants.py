"""Tells mypyc which names are constants, so that it need not look them up at each use.

By convention a name in capitals is never rebound. Marking that here spares the source some
hundreds of `Final`s. Lines keep their numbers, for tracebacks.
"""

import re

_CONSTANT = re.compile(r"^(_?[A-Z][A-Z0-9_]+)(?:: ([^=\n]+))? = (?!\w+ = )", re.MULTILINE)
_ENUM_VALUE = re.compile(r"^( *[A-Z][A-Z0-9_]+): (\S+\.ValueType)  # (\d+)$", re.MULTILINE)
_IMPORT = "from typing import Final\n"


def marked_module(source: str) -> str:
    def final(found: re.Match[str]) -> str:
        name, kind = found.groups()
        return f"{name}: Final[{kind}] = " if kind else f"{name}: Final = "

    return _CONSTANT.sub(final, source) + _IMPORT


def marked_stub(source: str) -> str:
    """A stub of protobuf messages, which gives each enum value's number in a comment."""
    return _ENUM_VALUE.sub(r"\1: Final[\2] = \3", source) + _IMPORT
