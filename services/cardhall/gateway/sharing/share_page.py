"""What a link opens: the web client, with the tags and the picture that chat apps show."""

from datetime import UTC, datetime
from functools import partial
from html import escape
from typing import NamedTuple

from cardhall.api.gateway.v1.share_pb2 import Share
from cardhall.games.registry import find_game
from cardhall.gateway.handlers.share import PATH, ShareService
from cardhall.gateway.http.routes import Request, Response, Route
from cardhall.gateway.http.static_files import STATIC
from cardhall.gateway.settings import Settings
from cardhall.gateway.sharing.share_cache import ShareCache
from cardhall.refusals import Reason, Refused
from cardhall.runtime.world import World

PREVIEW_SIZE = WIDTH, HEIGHT = 1200, 630

_PREVIEW = "preview.png"
_PREVIEWS_BYTES_MAX = 16 << 20
_HTML = "text/html; charset=utf-8"
#: Nothing may outlive the link in a cache or a search engine.
_HEADERS = (("cache-control", "no-store"), ("x-robots-tag", "noindex"))


class Caption(NamedTuple):
    """All that the tags and the picture say."""

    nickname: str
    game: str
    room: str
    score: str
    day: str
    assisted: bool

    @classmethod
    def of(cls, share: Share) -> "Caption":
        table, (seat,) = share.hand.table, share.hand.settled.seats
        ended = datetime.fromtimestamp(share.hand.ended_ms // 1000, UTC)
        return cls(
            nickname=seat.player.nickname,
            game=find_game(table.game, table.rules_version).title,
            room=share.room_name,
            score=f"{seat.score:,}",
            day=f"{ended.day} {ended:%B %Y}",
            assisted=seat.assisted,
        )

    @property
    def headline(self) -> str:
        return f"{self.nickname} scored {self.score} in {self.game}"

    @property
    def details(self) -> str:
        return " · ".join(filter(None, (self.room, self.day, "with items" * self.assisted)))


class SharePage:
    def __init__(self, sharing: ShareService, settings: Settings, world: World) -> None:
        self.route = Route("GET", PATH, self._serve)
        self._sharing = sharing
        self._settings = settings
        self._world = world
        self._client_page = (STATIC / "index.html").read_text(encoding="utf-8")
        self._previews = ShareCache(_PREVIEWS_BYTES_MAX)

    async def _serve(self, request: Request) -> Response:
        share_id, _, part = request.path.removeprefix(PATH).partition("/")
        try:
            share = await self._sharing.find(share_id if part in ("", _PREVIEW) else "")
        except Refused as refused:
            if refused.reason != Reason.REASON_NOT_FOUND:
                raise
            return Response(404, self._page("Cardhall", refused.message, {}), _HTML, _HEADERS)
        caption = Caption.of(share)
        if part:
            drawing = partial(self._world.offload, partial(self._draw, caption))
            return Response(200, await self._previews.get(caption, drawing), "image/png", _HEADERS)
        url = f"{self._origin(request)}{PATH}{share.id}"
        words = f"{caption.headline}. {caption.details}."
        tags = {
            "og:type": "website",
            "og:site_name": "Cardhall",
            "og:title": caption.headline,
            "og:description": f"{caption.details}. Watch the replay, move by move.",
            "og:url": url,
            "og:image": f"{url}/{_PREVIEW}",
            "og:image:type": "image/png",
            "og:image:width": str(WIDTH),
            "og:image:height": str(HEIGHT),
            "og:image:alt": words,
            "twitter:card": "summary_large_image",
        }
        return Response(200, self._page(caption.headline, words, tags), _HTML, _HEADERS)

    def _draw(self, caption: Caption) -> bytes:
        from cardhall.gateway.sharing.share_preview import draw_preview  # Pillow is slow to import

        return draw_preview(caption, self._settings.preview_font)

    def _origin(self, request: Request) -> str:
        """A caller who lies about the host misleads only itself, since the page is not cached."""
        secure = (
            self._settings.tls_certificate or request.headers.get("x-forwarded-proto") == "https"
        )
        host = request.headers.get("host", self._settings.http_listen)
        return self._settings.public_url or f"{'https' if secure else 'http'}://{host}"

    def _page(self, title: str, without_scripts: str, tags: dict[str, str]) -> bytes:
        head = f"<title>{escape(title)}</title>" + "".join(
            f'\n    <meta {"property" if key.startswith("og:") else "name"}="{key}"'
            f' content="{escape(text)}">'
            for key, text in tags.items()
        )
        page = self._client_page.replace(
            "<noscript>", f"<noscript><p>{escape(without_scripts)}</p>"
        )
        return page.replace("<title>Cardhall</title>", head).encode()
