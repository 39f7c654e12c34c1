"""The limit on ids that a caller chooses, the same in every service."""

from cardhall.refusals import Reason, Refused

ID_CHARACTERS_MAX = 64


def require_id(value: str, field: str, *, printable: bool = False) -> None:
    if not 0 < len(value) <= ID_CHARACTERS_MAX or (printable and not value.isprintable()):
        characters = "printable characters" if printable else "characters"
        message = f"The {field} must be 1 to {ID_CHARACTERS_MAX} {characters}."
        raise Refused(Reason.REASON_INVALID_REQUEST, message)
