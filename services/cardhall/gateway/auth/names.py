"""What a nickname and a login name may be."""

import re
import unicodedata

from cardhall.characters import JOINERS, first_control
from cardhall.refusals import Reason, Refused

NICKNAME_MAX = 24
LOGIN_MIN, LOGIN_MAX = 3, 64

#: Letters and symbols that draw nothing.
_BLANKS = "\u115f\u1160\u2800\u3164\uffa0"
_MARKS_IN_A_ROW_MAX = 4


def checked_nickname(typed: str) -> str:
    """The nickname as stored. Marks on a letter, such as Hindi's vowel signs, do not count."""
    if control := first_control(typed):
        raise _bad_nickname(f"holds a control character (U+{ord(control):04X}). Remove it")
    nickname = " ".join(unicodedata.normalize("NFC", typed).split())
    shape = "".join(map(_shape, nickname))
    if "x" not in shape:
        raise _bad_nickname("is empty. Type at least one character that shows")
    if (length := len(shape) - shape.count("m")) > NICKNAME_MAX:
        raise _bad_nickname(f"has {length} characters. Shorten it to {NICKNAME_MAX}")
    if "m" * (_MARKS_IN_A_ROW_MAX + 1) in shape:
        raise _bad_nickname(f"has over {_MARKS_IN_A_ROW_MAX} marks on one letter. Remove some")
    return nickname


def checked_login(typed: str) -> str:
    login = typed.strip()
    if not re.fullmatch(rf"\S{{{LOGIN_MIN},{LOGIN_MAX}}}", login) or first_control(login):
        message = (
            f"A login name has {LOGIN_MIN} to {LOGIN_MAX} characters, "
            "without spaces or control characters."
        )
        raise Refused(Reason.REASON_INVALID_REQUEST, message)
    return login


def folded(name: str) -> str:
    """The form in which names are compared: neither case nor character width matters."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


def _shape(character: str) -> str:
    if character in JOINERS or unicodedata.category(character).startswith("M"):
        return "m"
    return " " if character == " " or character in _BLANKS else "x"


def _bad_nickname(fault: str) -> Refused:
    return Refused(Reason.REASON_INVALID_NICKNAME, f"The nickname {fault}.")
