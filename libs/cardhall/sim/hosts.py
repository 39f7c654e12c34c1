"""The five services, each started again when it dies, as a supervisor would."""

import asyncio
from contextlib import suppress
from pathlib import Path
from typing import Any

from prometheus_client import CollectorRegistry

from cardhall.refusals import Refused
from cardhall.runtime.app import App, Env, keep_running
from cardhall.runtime.migrations import sqlite_path
from cardhall.runtime.secrets import Secrets
from cardhall.runtime.telemetry import observed
from cardhall.sim.bus import FaultyBus
from cardhall.sim.disk import Disk, FaultyDatabase
from cardhall.sim.model.money import STARTING_CHIPS
from cardhall.sim.network import Line, Network
from cardhall.sim.scheduler import Program
from cardhall.sim.virtual import VirtualWorld
from cardhall.stack.in_process import InProcessStack, app_module

_DRAIN_S = 3
#: Small figures, so that a short run reaches the limits.
_SETTINGS: dict[str, dict[str, Any]] = {
    "gateway": {"backlog_bytes_max": 8 << 10},
    "matchmaking": {
        "rooms": Path(__file__).with_name("rooms.toml"),
        "quick_match_wait_ms": 1_000,
        "ticket_lifetime_ms": 8_000,
    },
    "wallet": {"test_store": True, "starting_chips": STARTING_CHIPS, "daily_claim_below": 10**6},
}


class Host:
    """A machine with its own clock and disk, on which one service lives and dies."""

    def __init__(self, service: str, data: Path, network: Network, bus: FaultyBus) -> None:
        self.service = service
        self.address = InProcessStack.address_of(service)
        self._network, self._bus = network, bus
        self._weather, self._witness = network.weather, network.witness
        self.world = VirtualWorld(self._weather.random.getrandbits(64))
        self.disk = Disk(sqlite_path(data, service), self._weather, self._witness)
        self.program = Program(service)
        self._app: App | None = None
        # Not validated, so that no CARDHALL_* variable of the user's has a say.
        self._settings = app_module(service).Settings.model_construct(
            data=data, log_level="debug", **_SETTINGS.get(service, {})
        )
        self.secrets = Secrets(self._settings.secrets_folder, self.world)

    async def run(self) -> None:
        while True:
            await self._live_once()
            down_s = 0 if self._weather.calm else self._weather.spell_s() / 2
            self._witness.clocks.outage(self.service, down_s, restart=True)
            await asyncio.sleep(down_s)
            self._witness.story.tell(f"{self.service} starts again")
            self.program = Program(self.service)

    def stop_cleanly(self) -> None:
        async def drain(program: Program, app: App) -> None:
            with suppress(TimeoutError):
                async with asyncio.timeout(_DRAIN_S):
                    await app.drain()
            program.kill()

        if self._app and self.program.server:
            self.program.spawn(drain(self.program, self._app))

    async def _live_once(self) -> None:
        program = self._network.programs[self.address] = self.program
        env = Env(
            settings=self._settings,
            world=self.world,
            db=FaultyDatabase(self.disk, program),
            bus=self._bus,
            secrets=self.secrets,
            metrics=CollectorRegistry(),
            address=self.address,
            dial=lambda address: Line(self._network, program, address),
        )
        try:
            program.spawn(self._start(program, env))
            await program.died.wait()
        finally:
            self._witness.scraped(env.metrics)
            program.kill()
            await program.stop()
            await env.db.close()

    async def _start(self, program: Program, env: Env) -> None:
        try:
            app = await app_module(self.service).build(env, self._settings)
        except Exception as fault:
            if not isinstance(fault, Refused):
                self._witness.failed(f"{self.service} cannot start", fault)
            program.kill()
            return
        if program.alive:
            self._app, program.server = app, observed(app.server, env.metrics, self.world)
            for job in app.jobs:
                program.spawn(keep_running(job))
