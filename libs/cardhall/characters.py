"""Characters that a terminal or a page would act on, rather than show."""

import unicodedata

#: Hindi, Persian and emoji are spelled with these two, which move no cursor and turn no text
#: around. Other format characters only hide or reorder text.
JOINERS = "\u200c\u200d"
_CONTROLS = ("Cc", "Cf", "Cs", "Zl", "Zp")
_PRIVATE_USE = "Co"


def first_control(text: str) -> str:
    """The first character that has no place in a name or a reason, or nothing."""
    unfit = (each for each in text if _steers(each) or unicodedata.category(each) == _PRIVATE_USE)
    return next(unfit, "")


def harmless(text: str) -> str:
    """Spells out whatever would steer a terminal."""
    return "".join(_spelled(each) if _steers(each) else each for each in text)


def printable(text: str) -> str:
    """Also spells out odd spaces and unknown characters, behind which a forgery could hide."""
    return "".join(c if c.isprintable() or c in JOINERS else _spelled(c) for c in text)


def _steers(character: str) -> bool:
    return unicodedata.category(character) in _CONTROLS and character not in JOINERS


def _spelled(character: str) -> str:
    return ascii(character)[1:-1]
