"""The player's side of the commit-reveal scheme that seeds each shuffle."""

from cardhall.api.table.v1 import play_pb2 as pb
from cardhall.eventlog.fairness import ENTROPY_BYTES, entropy_commitment
from cardhall.runtime.world import World


class EntropyKeeper:
    """Commits to a secret for each hand, and reveals it only once all commitments are fixed."""

    def __init__(self, world: World, player_id: str) -> None:
        self._world = world
        self._player_id = player_id
        self._secret = self._commitment = self._table_commitment = b""
        self._committed_in = self._revealed_in = ""

    def answer(self, update: pb.Update) -> pb.Command | None:
        """The command that the update's prompt asks for, unless it was given already."""
        hand, asked = update.view.hand, update.prompt.kind
        if asked == pb.PROMPT_KIND_COMMIT_ENTROPY and hand.id != self._committed_in:
            self._committed_in, self._table_commitment = hand.id, hand.commitment
            self._secret = self._world.random_bytes(ENTROPY_BYTES)
            self._commitment = entropy_commitment(hand.id, self._player_id, self._secret)
            return pb.Command(commit_entropy=pb.Entropy(hand_id=hand.id, value=self._commitment))
        if asked == pb.PROMPT_KIND_REVEAL_ENTROPY and hand.id != self._revealed_in:
            self._revealed_in = hand.id
            value = self._secret if self._safe_to_reveal(hand) else b""
            return pb.Command(reveal_entropy=pb.Entropy(hand_id=hand.id, value=value))
        return None

    def _safe_to_reveal(self, hand: pb.HandView) -> bool:
        shown = hand.entropy_commitments
        return (
            (hand.id, hand.commitment) == (self._committed_in, self._table_commitment)
            and 0 <= hand.my_seat < len(shown) == len(hand.seats)
            and shown[hand.my_seat] == self._commitment
        )
