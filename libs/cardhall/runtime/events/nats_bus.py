"""The bus on NATS. JetStream keeps recent events for outside consumers.

The services themselves listen with plain subscriptions, since they read whatever they miss from
its owner. So NATS may be down, or lose all its data, and nothing is lost.
"""

import asyncio
from collections.abc import AsyncGenerator, Sequence
from contextlib import suppress

import structlog
from nats.aio.client import Client
from nats.aio.msg import Msg
from nats.errors import Error as NatsError
from nats.errors import SlowConsumerError
from nats.js.api import StreamConfig
from nats.js.errors import NotFoundError
from prometheus_client import CollectorRegistry, Gauge

from cardhall.runtime import rpc
from cardhall.runtime.events.bus import SUBSCRIBER_BACKLOG_MAX, Envelope
from cardhall.runtime.rpc import tls
from cardhall.runtime.settings import SERVICES, ServiceSettings, SettingsError

log = structlog.get_logger()

_HOUR_S = 3_600
#: Name: subjects, and the most seconds and bytes kept.
STREAMS = {
    "CARDHALL_PLAY": (["cardhall.play.*"], _HOUR_S, 256 << 20),
    "CARDHALL_EVENTS": (
        ["cardhall.facts.*", *(f"cardhall.{name}.>" for name in SERVICES if name != "table")],
        7 * 24 * _HOUR_S,
        512 << 20,
    ),
}
_TIMEOUT_S = 2
_PING_EVERY_S = 5
_FAILURES = (NatsError, OSError)


class NatsBus:
    """The Bus of a real process. It needs `stay_connected` to run as a job."""

    def __init__(self, settings: ServiceSettings, name: str, registry: CollectorRegistry) -> None:
        self._urls = [url.strip() for url in settings.nats_url.split(",") if url.strip()]
        if not self._urls or not all(url.startswith(("nats://", "tls://")) for url in self._urls):
            raise SettingsError("nats_url must be one or more URLs that begin nats:// or tls://")
        encrypted = any(url.startswith("tls://") for url in self._urls)
        self._tls = tls.client_context(settings) if encrypted else None
        self._name = name
        self._replicas = settings.nats_replicas
        self._client = Client()
        self._jetstream = self._client.jetstream(timeout=_TIMEOUT_S)
        self._streams_exist = False
        self._last_error = ""
        self._subscribers: set[asyncio.Queue[Envelope | None]] = set()
        up = Gauge("cardhall_bus_connected", "1 while NATS is connected.", registry=registry)
        up.set_function(lambda: self._client.is_connected)

    async def stay_connected(self) -> None:
        """Holds the connection, and raises once it has closed for good."""
        self._client = client = Client()
        self._jetstream = client.jetstream(timeout=_TIMEOUT_S)
        closed = asyncio.Event()

        async def on_closed() -> None:
            closed.set()

        try:
            await client.connect(
                self._urls,
                name=f"cardhall-{self._name}",
                tls=self._tls,
                error_cb=self._log_error,
                closed_cb=on_closed,
                max_reconnect_attempts=-1,
                reconnect_time_wait=0.25,  # type: ignore[arg-type, unused-ignore]
                ping_interval=_PING_EVERY_S,
                flush_timeout=_TIMEOUT_S,
            )
            # The client reconnects by itself, but closes for good after some errors.
            while not client.is_closed:
                with suppress(TimeoutError):  # closing a broken socket may skip the callback
                    await asyncio.wait_for(closed.wait(), _PING_EVERY_S)
        except _FAILURES as error:
            await self._log_error(error)
        finally:
            for backlog in self._subscribers:
                backlog.put_nowait(None)
            with suppress(Exception):
                await asyncio.wait_for(client.close(), 0.5)
        raise rpc.unavailable("NATS")

    async def publish(self, envelopes: Sequence[Envelope]) -> None:
        if not envelopes:
            return
        if not self._client.is_connected:
            raise rpc.unavailable("NATS")
        try:
            if not self._streams_exist:
                await self._make_streams()
            # A connection keeps its order, so the last one's acknowledgement stands for all.
            for subject, body in envelopes[:-1]:
                await self._client.publish(subject, body)
            await self._jetstream.publish(*envelopes[-1])
            self._last_error = ""
        except _FAILURES as error:
            self._streams_exist = False
            await self._log_error(error)
            raise rpc.unavailable("NATS") from error

    async def subscribe(self, prefix: str) -> AsyncGenerator[Envelope, None]:
        client = self._client
        if not client.is_connected:
            raise rpc.unavailable("NATS")
        # The client's own iterator would start a task for each message. None ends the backlog.
        backlog: asyncio.Queue[Envelope | None] = asyncio.Queue()

        async def on_message(message: Msg) -> None:
            # An outside program can aim a push consumer at any subject, such as that of facts.
            from_a_consumer = message.reply.startswith("$JS.")
            if not from_a_consumer and backlog.qsize() < SUBSCRIBER_BACKLOG_MAX:
                backlog.put_nowait(Envelope(message.subject, message.data))

        subscription = await client.subscribe(
            f"{prefix}.>", cb=on_message, pending_msgs_limit=SUBSCRIBER_BACKLOG_MAX
        )
        self._subscribers.add(backlog)
        try:
            while not client.is_closed and (envelope := await backlog.get()):
                yield envelope
        finally:
            self._subscribers.remove(backlog)
            with suppress(*_FAILURES):
                await subscription.unsubscribe()
        raise rpc.unavailable("NATS")

    async def _make_streams(self) -> None:
        """A stream that exists is left as it is, so that an operator can change its bounds."""
        for name, (subjects, age_s, size) in STREAMS.items():
            try:
                await self._jetstream.stream_info(name)
            except NotFoundError:
                await self._jetstream.add_stream(
                    StreamConfig(
                        name=name,
                        subjects=subjects,
                        max_age=age_s,
                        max_bytes=size,
                        num_replicas=self._replicas,
                    )
                )
        self._streams_exist = True

    async def _log_error(self, error: Exception) -> None:
        cause = "a subscriber fell behind" if isinstance(error, SlowConsumerError) else str(error)
        if cause != self._last_error:
            self._last_error = cause
            log.warning("trouble with NATS", cause=cause or type(error).__name__)
