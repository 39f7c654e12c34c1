"""Classifies the characters of untrusted text, so that names are legible and safe to print."""

import regex

#: Zero-width non-joiner and joiner. Hindi, Persian and emoji are spelled with them, so unlike
#: other format characters they are kept.
JOINERS = "\u200c\u200d"

#: A region's flag, such as Scotland's: a black flag, the region's code in tags, and a cancel tag.
_FLAG = r"\U0001F3F4[\U000E0030-\U000E0039\U000E0061-\U000E007A]{3,7}\U000E007F"
_CONTROLS = r"\p{Cc}\p{Cf}\p{Cs}\p{Zl}\p{Zp}"
_IGNORABLE = r"\p{Default_Ignorable_Code_Point}"
_BIDI_OVERRIDES = r"\u202D\u202E"
#: Symbols that draw nothing, though Unicode does not call them ignorable: the blank Braille
#: pattern, the object replacement character, Egyptian blanks and the null notehead.
_BLANK_SYMBOLS = r"\u2800\uFFFC\U00013441\U00013442\U0001D159"


def _any_of(characters: str) -> regex.Pattern[str]:
    """Matches one character of a set, unless it is a joiner or part of a flag."""
    return regex.compile(rf"(?V1){_FLAG}(*SKIP)(*FAIL)|[[{characters}]--[{JOINERS}]]")


_CONTROL = _any_of(_CONTROLS)
_CONTROL_OR_PRIVATE = _any_of(_CONTROLS + r"\p{Co}")
_UNPRINTABLE = _any_of(r"[\p{C}\p{Z}]--\x20")
_INVISIBLE_FORMAT = _any_of(rf"[\p{{Cf}}&&{_IGNORABLE}]--[{_BIDI_OVERRIDES}]")
_VISIBLE = regex.compile(rf"[^\s\p{{M}}{_IGNORABLE}{_BLANK_SYMBOLS}]")
_GRAPHEME = regex.compile(r"(?!\p{M})\X")


def first_control(text: str) -> str:
    """The first control, format or private-use character, or "" if there is none."""
    found = _CONTROL_OR_PRIVATE.search(text)
    return found[0] if found else ""


def without_formatting(text: str) -> str:
    """Drops what pasting adds unseen: direction marks, zero-width spaces and outer whitespace.

    Direction overrides stay, to be refused: without them the text would read differently.
    """
    return _INVISIBLE_FORMAT.sub("", text).strip()


def is_blank(text: str) -> bool:
    """Whether the text has nothing but spaces, marks and characters that draw nothing."""
    return not _VISIBLE.search(text)


def visible_length(text: str) -> int:
    """How many characters a reader sees: grapheme clusters, not counting marks that stand apart."""
    return len(_GRAPHEME.findall(text))


def harmless(text: str) -> str:
    """Escapes the characters that a terminal would act on."""
    return _CONTROL.sub(_escaped, text)


def printable(text: str) -> str:
    """Also escapes unusual spaces and unassigned characters, which could disguise a forgery."""
    return _UNPRINTABLE.sub(_escaped, text)


def _escaped(character: regex.Match[str]) -> str:
    return ascii(character[0])[1:-1]
