"""The registry of games, by name and rules version."""

from cardhall.games.interface import AnyGame
from cardhall.games.rummy.game import Rummy
from cardhall.games.thirty.game import ThirtyPoint
from cardhall.games.trail.game import SuitTrail
from cardhall.refusals import quoted

_VERSIONS: dict[str, dict[int, AnyGame]] = {}


class UnknownGame(LookupError):
    """No such game or rules version is registered. The message says which are."""


def register(game: AnyGame) -> None:
    _VERSIONS.setdefault(game.name, {})[game.rules_version] = game


def game_names() -> list[str]:
    return list(_VERSIONS)


def find_game(name: str, rules_version: int | None = None) -> AnyGame:
    """A game's rules in the given version, or else the newest."""
    versions = _VERSIONS.get(name)
    if versions is None:
        raise UnknownGame(f"there is no game {quoted(name)}; the games are {', '.join(_VERSIONS)}")
    if rules_version is None:
        return versions[max(versions)]
    if rules_version not in versions:
        raise UnknownGame(f"this Cardhall has no version {rules_version} of the rules of {name}")
    return versions[rules_version]


register(Rummy())
register(ThirtyPoint())
register(SuitTrail())
