"""A shared link's page: the web client, with Open Graph tags and a preview for chat apps."""

from collections.abc import Awaitable, Callable
from datetime import UTC, datetime
from functools import partial
from html import escape
from typing import NamedTuple

from cardhall.api.gateway.v1.share_pb2 import Share
from cardhall.games.registry import find_game
from cardhall.gateway.http.routes import HttpRequest, HttpResponse, Route
from cardhall.gateway.http.static_files import STATIC
from cardhall.gateway.settings import Settings
from cardhall.gateway.sharing.share_cache import WAITING_MAX, ShareCache
from cardhall.refusals import Reason, Refused
from cardhall.runtime.threads import ThreadPool
from cardhall.runtime.world import World

SHARE_PATH = "/s/"
PREVIEW_SIZE = WIDTH, HEIGHT = 1200, 630

_PREVIEW = "preview.png"
_PREVIEWS_BYTES_MAX = 16 << 20
_HTML = "text/html; charset=utf-8"
#: Nothing may outlive the link in a cache or a search engine.
_HEADERS = (("cache-control", "no-store"), ("x-robots-tag", "noindex"))


class Caption(NamedTuple):
    """The text of the tags and the preview image."""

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
        items = "with items" if self.assisted else ""
        return " · ".join(filter(None, (self.room, self.day, items)))


class SharePage:
    """The HTTP route that serves a link's page and its preview image."""

    def __init__(
        self, find_share: Callable[[str], Awaitable[Share]], settings: Settings, world: World
    ) -> None:
        self.route = Route("GET", SHARE_PATH, self._serve)
        self._find_share = find_share
        self._settings = settings
        self._threads = ThreadPool(
            world, threads=1, calls_max=WAITING_MAX, busy="Many previews are being drawn just now."
        )
        self._client_page = (STATIC / "index.html").read_text(encoding="utf-8")
        self._previews = ShareCache(_PREVIEWS_BYTES_MAX)

    async def _serve(self, request: HttpRequest) -> HttpResponse:
        share_id, _, part = request.path.removeprefix(SHARE_PATH).partition("/")
        try:
            share = await self._find_share(share_id if part in ("", _PREVIEW) else "")
        except Refused as refused:
            if refused.reason != Reason.REASON_NOT_FOUND:
                raise
            return HttpResponse(404, self._page("Cardhall", refused.message, {}), _HTML, _HEADERS)
        caption = Caption.of(share)
        if part:
            drawing = partial(self._threads.run, partial(self._draw, caption))
            return HttpResponse(
                200, await self._previews.get(caption, drawing), "image/png", _HEADERS
            )
        url = f"{self._origin(request)}{SHARE_PATH}{share.id}"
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
        return HttpResponse(200, self._page(caption.headline, words, tags), _HTML, _HEADERS)

    def _draw(self, caption: Caption) -> bytes:
        from cardhall.gateway.sharing.share_preview import draw_preview  # Pillow is slow to import

        return draw_preview(caption, self._settings.preview_font)

    def _origin(self, request: HttpRequest) -> str:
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
