"""Settings come from CARDHALL_* variables, then a TOML file, then their defaults.

In the file, keys at the top apply to every service, and a table such as `[gateway]` to that one.
"""

import codecs
import ipaddress
import tomllib
from collections.abc import Mapping
from difflib import get_close_matches
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar

from pydantic import AfterValidator, ValidationError
from pydantic_settings import BaseSettings, EnvSettingsSource, SettingsConfigDict
from pydantic_settings import SettingsError as UnreadableVariable

from cardhall.refusals import quoted
from cardhall.runtime.typed_values import DiskSize, TypedValues, has_ambiguous_dot

SERVICES = ("table", "wallet", "matchmaking", "leaderboard", "gateway")
#: Where each service takes gRPC calls unless told otherwise. Its metrics are 1,000 higher.
DEFAULT_PORTS = {
    "gateway": 7350,
    "table": 7351,
    "wallet": 7352,
    "matchmaking": 7353,
    "leaderboard": 7354,
}
_ERROR_CHARACTERS_MAX = 900


class SettingsError(Exception):
    """Says which setting is wrong and why. Commands print it as one line."""

    def __str__(self) -> str:
        """A path or a key in it may hold anything, so it is escaped and its middle cut out."""
        text = "".join(c if c.isprintable() else ascii(c)[1:-1] for c in super().__str__())
        half = _ERROR_CHARACTERS_MAX // 2
        return text if len(text) <= _ERROR_CHARACTERS_MAX else f"{text[:half]}…{text[-half:]}"


def split_address(address: str) -> tuple[str, int]:
    host, _, port = address.rpartition(":")
    if not host or not (port.isascii() and port.isdigit()) or int(port) > 65535:
        raise ValueError(f"{quoted(address)} is not an address such as 127.0.0.1:7350")
    return host.strip("[]"), int(port)


def is_loopback(address: str) -> bool:
    host, _ = split_address(address)
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def _checked_addresses(text: str) -> str:
    addresses = [address.strip() for address in text.split(",") if address.strip()]
    for address in addresses:
        split_address(address)
    return ",".join(addresses)


#: host:port, or for a peer several of them with commas between.
Address = Annotated[str, AfterValidator(_checked_addresses)]
LogLevel = Literal["debug", "info", "warning", "error"]


class ServiceSettings(BaseSettings, TypedValues):
    """The settings that all services share. docs/settings.md explains each."""

    model_config = SettingsConfigDict(
        env_prefix="CARDHALL_", env_nested_delimiter="__", env_ignore_empty=True, extra="forbid"
    )

    data: Path = Path("cardhall-data")
    secrets: Path | None = None
    database_url: str = ""
    database_capacity: DiskSize = 0
    allow_fsync_off: bool = False
    nats_url: str = "nats://127.0.0.1:4222"
    nats_replicas: int = 1

    listen: Address = ""
    advertise: Address = ""
    metrics_listen: Address = ""
    table_address: Address = f"127.0.0.1:{DEFAULT_PORTS['table']}"
    wallet_address: Address = f"127.0.0.1:{DEFAULT_PORTS['wallet']}"
    matchmaking_address: Address = f"127.0.0.1:{DEFAULT_PORTS['matchmaking']}"
    leaderboard_address: Address = f"127.0.0.1:{DEFAULT_PORTS['leaderboard']}"

    tls_certificate: Path | None = None
    tls_key: Path | None = None
    tls_authority: Path | None = None
    allow_plaintext: bool = False

    log_level: LogLevel = "info"
    log_format: Literal["text", "json"] = "text"

    @property
    def secrets_folder(self) -> Path:
        return self.secrets or self.data / "secrets"

    def address_of(self, service: str) -> str:
        return str(getattr(self, f"{service}_address"))


def read_text(path: Path) -> str:
    """A text file as editors save it: UTF-8 with or without a mark, UTF-16, any line ending."""
    try:
        raw = path.read_bytes()
        marked_16 = raw.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
        text = raw.decode("utf-16" if marked_16 else "utf-8-sig")
    except OSError as error:
        raise SettingsError(f"cannot read {path}: {error.strerror}") from error
    except UnicodeDecodeError as error:
        raise SettingsError(f"{path} is not UTF-8 text. Save it as UTF-8.") from error
    return text.replace("\r\n", "\n").replace("\r", "\n")


def _toml_float(text: str) -> float | str:
    """200.000 stays text, so that its setting refuses it by name and does not take it for 200."""
    return text if has_ambiguous_dot(text) else float(text)


def read_toml(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(read_text(path), parse_float=_toml_float)
    except (ValueError, RecursionError) as error:
        raise SettingsError(f"{path} is not valid TOML: {error}") from error


def explain(error: ValidationError) -> str:
    """Names each wrong setting and the cause, but not its value, which may be a secret."""
    return "; ".join(
        f"{'.'.join(map(str, problem['loc']))}: {problem['msg'].removeprefix('Value error, ')}"
        for problem in error.errors()
    ).removeprefix(": ")


S = TypeVar("S", bound=ServiceSettings)


def load_settings(
    kind: type[S], service: str, file: Path | None = None, overrides: Mapping[str, Any] = {}
) -> S:
    values = _from_file(kind, service, file) if file else {}
    for name, value in values.items():
        if _holds_nul(value):
            raise SettingsError(f"{file}: {name} holds a control character (NUL). Remove it.")
    try:
        return kind(**_overlaid(values, EnvSettingsSource(kind)()) | dict(overrides))
    except ValidationError as error:
        raise SettingsError(f"bad setting of the {service} service: {explain(error)}") from error
    except UnreadableVariable as error:
        raise SettingsError(f"bad CARDHALL_* variable: {error}. Write it as JSON.") from error


def _holds_nul(value: object) -> bool:
    """No path, address or database takes one."""
    if isinstance(value, dict | list):
        return any(map(_holds_nul, value.values() if isinstance(value, dict) else value))
    return isinstance(value, str) and "\0" in value


def _overlaid(under: dict[str, Any], over: dict[str, Any]) -> dict[str, Any]:
    """A variable that sets one key of a table leaves the file's other keys in it."""
    merged = under | over
    for key, value in over.items():
        if isinstance(value, dict) and isinstance(under.get(key), dict):
            merged[key] = _overlaid(under[key], value)
    return merged


def _from_file(kind: type[ServiceSettings], service: str, file: Path) -> dict[str, Any]:
    document = read_toml(file)
    shared = {key: value for key, value in document.items() if key not in SERVICES}
    own = document.get(service, {})
    if not isinstance(own, dict):
        raise SettingsError(f"{file}: {service} must be a table, begun with [{service}]")
    for values, model, place in ((shared, ServiceSettings, "at the top"), (own, kind, service)):
        for key in sorted(values.keys() - model.model_fields.keys()):
            close = get_close_matches(key, [*model.model_fields, *SERVICES], n=1)
            advice = f"Did you mean {close[0]}?" if close else "See docs/settings.md."
            where = f"in [{service}]" if values is own else place
            raise SettingsError(f"{file}: there is no setting {quoted(key)} {where}. {advice}")
    return shared | own
