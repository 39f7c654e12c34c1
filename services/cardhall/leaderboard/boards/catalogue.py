"""Which boards there are. They follow from each game's `ranking` and from nothing else."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from cardhall.api.common.v1.common_pb2 import Ranking
from cardhall.api.leaderboard.v1 import board_pb2 as pb
from cardhall.games.interface import AnyGame
from cardhall.games.registry import UnknownGame, find_game, game_names
from cardhall.refusals import Reason, Refused

ALL_ROOMS = ""

# Rooms differ in their rules, so best scores do not compare between them.
_HAS_ALL_ROOMS = (Ranking.RANKING_NET_CHIPS, Ranking.RANKING_WINS)
_HAS_EACH_ROOM = (Ranking.RANKING_NET_CHIPS, Ranking.RANKING_BEST_SCORE)


class Board(NamedTuple):
    """A leaderboard: of a game, in one room or in all."""

    game: str
    room_id: str = ALL_ROOMS

    @classmethod
    def named(cls, name: str) -> "Board":
        """From "game" or "game/room", as settings write it."""
        game, _, room_id = name.partition("/")
        return checked_board(game.strip().lower(), room_id.strip())


def boards_of_hand(game: str, ranking: Ranking.ValueType, room_id: str) -> list[Board]:
    boards = [Board(game)] if ranking in _HAS_ALL_ROOMS else []
    if room_id and ranking in _HAS_EACH_ROOM:
        boards.append(Board(game, room_id))
    return boards


def checked_game(name: str) -> AnyGame:
    try:
        return find_game(name)
    except UnknownGame as unknown:
        raise Refused(Reason.REASON_NOT_FOUND, f"Name a game: {unknown}.") from None


def checked_board(game_name: str, room_id: str) -> Board:
    """Refuses a board that the game cannot have. An unknown room just has an empty board."""
    game = checked_game(game_name)
    if game.ranking == Ranking.RANKING_UNSPECIFIED:
        message = f"{game.title} has no leaderboard."
    elif room_id and game.ranking not in _HAS_EACH_ROOM:
        message = f"{game.title} has one board for all rooms. Leave the room out."
    elif not room_id and game.ranking not in _HAS_ALL_ROOMS:
        message = f"{game.title} has a board for each room. Name the room."
    else:
        return Board(game.name, room_id)
    raise Refused(Reason.REASON_NOT_FOUND, message)


class BoardCatalogue:
    """Lists and describes boards, with their Game Center ids."""

    def __init__(self, game_center_ids: Mapping[str, str]) -> None:
        self._game_center_ids = {Board.named(name): to for name, to in game_center_ids.items()}

    def listed(self, played: Iterable[Board]) -> list[Board]:
        """Boards of all rooms, and of the rooms that were played in or have a Game Center id."""
        names = game_names()
        overall = [Board(name) for name in names if find_game(name).ranking in _HAS_ALL_ROOMS]
        known = {*overall, *self._game_center_ids, *played}
        return [board for name in names for board in sorted(known) if board.game == name]

    def describe(self, board: Board) -> pb.Board:
        game = find_game(board.game)
        return pb.Board(
            game=board.game,
            game_title=game.title,
            room_id=board.room_id,
            ranking=game.ranking,
            game_center_id=self._game_center_ids.get(board, ""),
        )
