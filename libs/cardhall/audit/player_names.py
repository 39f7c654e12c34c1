"""Matches nicknames as people type them, and tells namesakes apart."""

import re
import unicodedata
from collections import Counter
from collections.abc import Mapping

#: Accents only. The marks of scripts such as Devanagari are vowels, and stay.
_ACCENTS = re.compile("[\u0300-\u036f]")
#: Letters that Unicode does not split into a base and an accent.
_PLAIN_LETTERS = str.maketrans("\u00f8\u0142\u0111\u0131\u0127", "oldih")


def caseless(name: str) -> str:
    return " ".join(unicodedata.normalize("NFKD", name).casefold().split())


def unaccented(name: str) -> str:
    return _ACCENTS.sub("", caseless(name)).translate(_PLAIN_LETTERS)


def told_apart(names: Mapping[str, str]) -> dict[str, str]:
    """Nicknames by player id, with the id added to each that another shares."""
    counts = Counter(map(caseless, names.values()))
    return {
        player_id: f"{name} ({player_id})" if counts[caseless(name)] > 1 else name
        for player_id, name in names.items()
    }
