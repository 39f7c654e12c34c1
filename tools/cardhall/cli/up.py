"""`cardhall up`: runs and supervises the whole stack on loopback."""

import asyncio
from contextlib import suppress
from typing import Annotated

import typer

from cardhall.bots.fill_seats import SESSIONS_FOLDER, fill_seats
from cardhall.cli.common.options import DEFAULT_DATA, ConfigOption, DataOption
from cardhall.cli.common.output import CommandError, new_app
from cardhall.runtime.process.host import exit_if_stop_hangs, run_until_signal
from cardhall.runtime.process.telemetry import configure_logging
from cardhall.runtime.rpc.grpc_client import GrpcChannel
from cardhall.runtime.settings import DEFAULT_PORTS, ServiceSettings, load_settings
from cardhall.runtime.world import World
from cardhall.stack.local import LocalStack, local_stack

app = new_app()

_HTTP_PORT = 7380


@app.command()
def up(
    data: DataOption = DEFAULT_DATA,
    port: Annotated[
        int, typer.Option(min=0, max=65_535, help="For gRPC. 0 picks a free one.")
    ] = DEFAULT_PORTS["gateway"],
    http_port: Annotated[
        int, typer.Option(min=0, max=65_535, help="For browsers. 0 picks a free one.")
    ] = _HTTP_PORT,
    bots: Annotated[bool, typer.Option("--bots", help="Bots join players who allow it.")] = False,
    embedded: Annotated[
        bool, typer.Option("--embedded", help="Run all in one process, without NATS.")
    ] = False,
    config: ConfigOption = None,
) -> None:
    """Start and supervise the whole stack on loopback. Ctrl-C stops it."""
    shared = load_settings(ServiceSettings, "stack", config)
    if shared.tls_certificate or shared.tls_authority:
        raise CommandError(
            "`up` stays on loopback and takes no TLS settings. Use `cardhall serve`."
        )
    configure_logging(shared.log_level, shared.log_format == "json")

    async def run() -> None:
        async with local_stack(
            data,
            embedded=embedded,
            port=port,
            http_port=http_port,
            settings_file=config,
            show_logs=True,
            nats_url=shared.nats_url if "nats_url" in shared.model_fields_set else "",
        ) as stack:
            _say_ready(stack, embedded)
            await (_bring_bots(stack) if bots else asyncio.Future())

    async def run_until(stop: asyncio.Event) -> None:
        running, stopping = asyncio.create_task(run()), asyncio.create_task(stop.wait())
        await asyncio.wait([running, stopping], return_when=asyncio.FIRST_COMPLETED)
        if stop.is_set():
            exit_if_stop_hangs()
        running.cancel()
        stopping.cancel()
        with suppress(asyncio.CancelledError):
            await running

    run_until_signal(run_until)


def _say_ready(stack: LocalStack, asked_for_embedded: bool) -> None:
    if stack.bus == "embedded" and not asked_for_embedded:
        typer.echo("There is no nats-server on PATH, so all runs in one process.", err=True)
    print(f"ready  grpc={stack.gateway}  web={stack.http}  bus={stack.bus}", flush=True)


async def _bring_bots(stack: LocalStack) -> None:
    """They stop with the stack, so they keep their seats for its next start, as people do."""
    channel = GrpcChannel(stack.gateway)
    try:
        await fill_seats(
            channel,
            World(),
            bot_key=stack.bot_key,
            sessions_folder=stack.data / SESSIONS_FOLDER,
            leave_when_stopped=False,
        )
    finally:
        await channel.close()
