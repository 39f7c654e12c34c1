"""The limit on the size of a command or of an item's move, the same in every service."""

from google.protobuf.message import Message

from cardhall.refusals import Reason, Refused

COMMAND_BYTES_MAX = 1_024


def require_command_size(command: Message) -> None:
    """Drops unknown fields first. Nested deep enough, they would break a whole link."""
    command.DiscardUnknownFields()
    if command.ByteSize() > COMMAND_BYTES_MAX:
        message = f"A command is at most {COMMAND_BYTES_MAX:,} bytes."
        raise Refused(Reason.REASON_LIMIT_REACHED, message)
