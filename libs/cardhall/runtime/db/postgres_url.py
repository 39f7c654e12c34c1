"""Reads a PostgreSQL URL as libpq and hosting providers write it, for asyncpg.

asyncpg sends any parameter that it does not know to the server, as a setting.
"""

import os
import ssl
from pathlib import Path
from typing import NamedTuple
from urllib.parse import parse_qsl, urlencode, urlsplit

from cardhall.runtime.settings import SettingsError

_CONNECT_TIMEOUT_S = 10
#: With another host to try, a silent one is given up sooner.
_CONNECT_TIMEOUT_OF_SEVERAL_S = 3
#: Without effect here. Every statement has a time-out, which does the work of TCP keepalives.
_UNUSED = {
    *("keepalives", "keepalives_idle", "keepalives_interval", "keepalives_count"),
    *("tcp_user_timeout", "sslsni", "sslcompression", "load_balance_hosts"),
    *("fallback_application_name", "search_path"),
    # Meant for other clients, such as Prisma.
    *("pgbouncer", "schema", "connection_limit", "pool_timeout", "supa"),
}


class PostgresUrl(NamedTuple):
    """Where and how to connect."""

    #: A URL for each host, in the order given.
    hosts: list[str]
    #: For each host.
    connect_timeout_s: float
    #: Explains a failed check of the server's certificate that the URL did not ask for by name.
    certificate_advice: str


def parse_url(url: str) -> PostgresUrl:
    """Raises ValueError if it is no URL, and SettingsError if it asks for the impossible."""
    parts = urlsplit(url)
    pairs = parse_qsl(parts.query, keep_blank_values=True, strict_parsing=True)
    query = {name: value for name, value in pairs if value and name not in _UNUSED}
    user, at, host_list = parts.netloc.rpartition("@")
    hosts = host_list.split(",")
    if len(hosts) > 1 or "," in query.get("host", ""):
        query.setdefault("target_session_attrs", "primary")
    timeout = query.pop("connect_timeout", "0")
    if not (timeout.isascii() and timeout.isdigit()):
        raise SettingsError("connect_timeout in database_url must be a whole number of seconds")
    default_s = _CONNECT_TIMEOUT_OF_SEVERAL_S if len(hosts) > 1 else _CONNECT_TIMEOUT_S
    advice = _translate_tls(query)
    user = user.replace("@", "%40")
    urls = [f"postgresql://{user}{at}{host}{parts.path}?{urlencode(query)}" for host in hosts]
    return PostgresUrl(urls, int(timeout) or default_s, advice)


def _translate_tls(query: dict[str, str]) -> str:
    advice = ""
    if query.pop("gssencmode", "") == "require":
        raise SettingsError("gssencmode=require in database_url is not supported. Use sslmode.")
    if query.pop("ssl", "") in ("true", "1", "require"):
        query.setdefault("sslmode", "require")
    authority = query.get("sslrootcert") or os.environ.get("PGSSLROOTCERT")
    # asyncpg has no channel binding. A checked certificate keeps out the same impostor.
    if query.pop("channel_binding", "") == "require":
        query["sslmode"], authority = "verify-full", authority or "system"
        advice = " (channel_binding=require is met by checking the certificate: set sslrootcert)"
    if authority == "system":
        if not (bundle := ssl.get_default_verify_paths().cafile):
            raise SettingsError("the system has no file of root certificates. Set sslrootcert.")
        query |= {"sslmode": "verify-full", "sslrootcert": bundle}
    if query.get("sslmode") != "disable":
        for name in ("sslrootcert", "sslcert", "sslkey"):
            if name in query and not Path(query[name]).is_file():
                raise SettingsError(f"{name} in database_url is not a file: {query[name]}")
    return advice
