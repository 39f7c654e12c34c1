"""The gateway's own settings. docs/gateway.md and docs/accounts.md explain most."""

import json
import re
from pathlib import Path
from types import MappingProxyType
from typing import Annotated

from pydantic import AfterValidator, BeforeValidator, Field, IPvAnyNetwork
from pydantic_settings import NoDecode

from cardhall.refusals import quoted
from cardhall.runtime.settings import Address, ServiceSettings

#: For programs that play without pauses, or sign up thousands from one address.
LOAD_TEST_LIMITS = MappingProxyType(
    {"commands_per_second": 10**6, "calls_per_second": 10**6, "sign_ups_per_hour": 10**7}
)


def _listed(value: object) -> object:
    """An environment variable holds a list as JSON, or with commas between its items."""
    if not isinstance(value, str):
        return value
    if value.lstrip().startswith("["):
        return json.loads(value)
    return [item.strip() for item in value.split(",") if item.strip()]


def _origin(text: str) -> str:
    origin = text.strip().lower().removesuffix("/")
    if origin != "*" and not re.fullmatch(r"[a-z][a-z0-9+.-]*://[a-z0-9.:\[\]_-]+", origin):
        raise ValueError(f"{quoted(text)} is not an origin such as https://play.example.com")
    return re.sub(r"^(https://.*):443$|^(http://.*):80$", r"\1\2", origin)  # as browsers send it


def _web_address(text: str) -> str:
    url = text.strip().rstrip("/")
    if url and not re.fullmatch(r"https?://[^\s/?#]+[^\s?#]*", url):
        raise ValueError("it must be a URL such as http://127.0.0.1:7390")
    return url


def _public_url(text: str) -> str:
    url = text.strip().lower().removesuffix("/")
    if url and not re.fullmatch(r"https?://[a-z0-9.:\[\]_-]+", url):
        raise ValueError(f"{quoted(text)} is not like https://play.example.com, without a path")
    return url


def _font(path: Path | None) -> Path | None:
    if path:
        from PIL import ImageFont  # slow, and seldom needed

        try:
            ImageFont.FreeTypeFont(path)
        except OSError as error:
            raise ValueError(f"{path} is not a TrueType or OpenType font: {error}") from None
    return path


Origin = Annotated[str, AfterValidator(_origin)]
Limit = Annotated[int, Field(gt=0, le=10**9)]


class Settings(ServiceSettings):
    """The HTTP port, the ways to sign in, sharing and limits."""

    http_listen: Address = "127.0.0.1:7380"
    public_url: Annotated[str, AfterValidator(_public_url)] = ""
    allowed_origins: Annotated[tuple[Origin, ...], NoDecode, BeforeValidator(_listed)] = ()
    trusted_proxies: Annotated[tuple[IPvAnyNetwork, ...], NoDecode, BeforeValidator(_listed)] = ()
    prometheus_url: Annotated[str, AfterValidator(_web_address)] = ""

    access_token_minutes: Limit = 60
    session_idle_days: Limit = 365

    studio_key: Path | None = None
    studio_audience: str = "cardhall"
    studio_issuer: str = ""
    game_center_bundle_ids: Annotated[tuple[str, ...], NoDecode, BeforeValidator(_listed)] = ()
    game_center_authority: Path | None = None

    preview_font: Annotated[Path | None, AfterValidator(_font)] = None
    shares_per_account: Limit = 200

    request_bytes_max: Limit = 64 << 10
    backlog_bytes_max: Limit = 1 << 20
    commands_per_second: Limit = 100
    calls_per_second: Limit = 100
    sign_ups_per_hour: Limit = 1_000
    password_tries_per_hour: Limit = 20
    streams_per_account: Limit = 16
    watches_per_stream: Limit = 16
