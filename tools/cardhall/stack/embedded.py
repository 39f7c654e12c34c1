"""A stack in this process, with the gateway's ports and each service's metrics on real ports."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager

import structlog

from cardhall.runtime.process.host import drain, request_bytes_max
from cardhall.runtime.process.locks import hold_lock
from cardhall.runtime.process.open_files import raise_open_files_limit, watch_open_files
from cardhall.runtime.process.probes import serve_probes
from cardhall.runtime.process.telemetry import configure_logging, watch_loop_lag
from cardhall.runtime.rpc.grpc_server import serve_grpc
from cardhall.runtime.settings import SERVICES
from cardhall.runtime.world import World
from cardhall.stack.in_process import InProcessStack
from cardhall.stack.plan import LocalStack, StackPlan


@asynccontextmanager
async def embedded_stack(plan: StackPlan) -> AsyncIterator[LocalStack]:
    if not structlog.is_configured():
        configure_logging("info" if plan.show_logs else "error")
    raise_open_files_limit()
    gateway = plan.endpoints["gateway"]
    gateway_settings = {"http_listen": gateway.http, **plan.settings.get("gateway", {})}
    stack = InProcessStack(
        plan.data,
        World(),
        settings={**plan.settings, "gateway": gateway_settings},
        settings_file=plan.settings_file,
    )
    async with AsyncExitStack() as held:
        for service in SERVICES:
            held.enter_context(hold_lock(plan.data, service))
        await held.enter_async_context(stack)
        for service, (env, app, _) in stack.running.items():
            probes = serve_probes(plan.endpoints[service].metrics, env.metrics, app.ready)
            await held.enter_async_context(probes)
        env, app, server = stack.running["gateway"]
        held.callback(asyncio.create_task(watch_loop_lag(env.metrics)).cancel)
        held.callback(asyncio.create_task(watch_open_files()).cancel)
        size = request_bytes_max(env.settings)
        await held.enter_async_context(
            serve_grpc(server, gateway.address, request_bytes_max=size, ready=app.ready)
        )
        await held.enter_async_context(app.extra_listeners(server))
        held.push_async_callback(drain, app)
        yield LocalStack(plan.data, plan.endpoints, "embedded")
