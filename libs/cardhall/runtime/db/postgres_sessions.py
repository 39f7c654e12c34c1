"""Opens PostgreSQL sessions, and gives each the settings that the services rest on."""

import asyncio
import ssl
from typing import Any
from weakref import WeakSet

import asyncpg

from cardhall.runtime.db.postgres_url import parse_url
from cardhall.runtime.settings import SettingsError

#: Only `remote_apply` is stronger than `on`. The others may lose a commit in a crash or a failover.
_COMMIT_DURABLY = (
    "SELECT set_config('synchronous_commit', CASE current_setting('synchronous_commit')"
    " WHEN 'remote_apply' THEN 'remote_apply' ELSE 'on' END, {local})"
)


class Sessions:
    """Connects to the first of a URL's hosts that will do, starting with the last that did.

    Settings are made by SET, since a pooler drops or refuses those of the start-up message. Behind
    one, each transaction may get another server session, so each makes the settings for itself.
    """

    def __init__(self, url: str, name: str, settings: dict[str, str]) -> None:
        self.pooled = False
        self._url = parse_url(url)
        self._name = name
        self._settings = settings
        self._open: WeakSet[Any] = WeakSet()

    def transaction_setup(self) -> str:
        """Statements to follow BEGIN. They see the server's configuration as last reloaded."""
        return (
            f"{self._set_all('LOCAL') if self.pooled else ''}"
            f"SET LOCAL synchronous_commit TO DEFAULT; {_COMMIT_DURABLY.format(local='true')}"
        )

    async def connect(self, *_: object, **options: Any) -> Any:
        """The pool's `connect`."""
        failures = []
        for host in list(self._url.hosts):
            try:
                return await self._connect_to(host, options)
            except asyncpg.ClientConfigurationError as error:
                cause = str(error).partition("\n")[0]
                raise SettingsError(f"database_url cannot be used: {cause}") from error
            except asyncio.CancelledError:  # the pool's time-out may be shorter than the URL's
                self._try_last(host)
                raise
            except ssl.SSLCertVerificationError as error:
                failures.append(f"{error}{self._url.certificate_advice}")
            except (OSError, asyncpg.PostgresError, asyncpg.InternalClientError) as error:
                failures.append(str(error).partition("\n")[0] or "no answer in time")
            self._try_last(host)
        raise ConnectionError("; ".join(failures))

    def _try_last(self, host: str) -> None:
        self._url.hosts.remove(host)
        self._url.hosts.append(host)

    def drop_all_but(self, server_pids: set[int]) -> None:
        for connection in list(self._open):
            if not connection.is_closed() and connection.get_server_pid() not in server_pids:
                connection.terminate()

    async def _connect_to(self, host: str, options: dict[str, Any]) -> Any:
        # A prepared statement belongs to one server session.
        no_cache: dict[str, Any] = {"statement_cache_size": 0} if self.pooled else {}
        timeout_s = self._url.connect_timeout_s
        connection = await asyncpg.connect(
            host,
            timeout=timeout_s,
            server_settings={"application_name": self._name},
            **options | no_cache,
        )
        try:
            # A pooler gives its clients process ids of its own making.
            is_direct = f"SELECT 1 WHERE pg_backend_pid() = {connection.get_server_pid()}"
            if (
                not no_cache
                and await connection.execute(is_direct, timeout=timeout_s) != "SELECT 1"
            ):
                self.pooled = True
                connection.terminate()
                return await self._connect_to(host, options)
            if not no_cache:
                setup = self._set_all("SESSION") + _COMMIT_DURABLY.format(local="false")
                await connection.execute(setup, timeout=timeout_s)
            # sum() of BIGINT is NUMERIC here and an integer in SQLite.
            await connection.set_type_codec(
                "numeric", schema="pg_catalog", encoder=str, decoder=int
            )
        except BaseException:
            connection.terminate()
            raise
        self._open.add(connection)
        return connection

    def _set_all(self, scope: str) -> str:
        return "".join(f"SET {scope} {name} = {value};" for name, value in self._settings.items())
