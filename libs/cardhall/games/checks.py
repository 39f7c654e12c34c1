"""Helpers by which every game refuses a move or a room's settings."""

from google.protobuf.message import Message

from cardhall.refusals import Reason, Refused


def illegal(message: str) -> Refused:
    return Refused(Reason.REASON_ILLEGAL_MOVE, message)


def check_range(settings: Message, name: str, least: int, most: int) -> None:
    if not least <= (value := getattr(settings, name)) <= most:
        raise ValueError(f"{name} must be from {least:,} to {most:,}, not {value:,}")
