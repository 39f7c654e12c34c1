"""What several handlers share."""

from cardhall.api.common.v1.common_pb2 import Role
from cardhall.refusals import Reason, Refused
from cardhall.runtime.rpc import Caller


def requested_player(player_id: str, caller: Caller) -> str:
    """The player whom a request names, or else the caller."""
    if not player_id and caller.role != Role.ROLE_PLAYER:
        raise Refused(Reason.REASON_INVALID_REQUEST, "You are not a player, so set player_id.")
    return player_id or caller.id
