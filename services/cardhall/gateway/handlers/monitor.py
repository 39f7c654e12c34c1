"""MonitorService: charts and alerts for operators."""

import asyncio
import math
import re
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from datetime import datetime
from functools import cached_property
from ssl import SSLContext
from typing import Any

from cardhall.api.gateway.v1 import monitor_pb2 as pb
from cardhall.api.gateway.v1.monitor_rpc import MonitorHandlers
from cardhall.gateway.operators.charts import CHARTS, WINDOW
from cardhall.gateway.settings import Settings
from cardhall.refusals import Reason, Refused
from cardhall.runtime import rpc
from cardhall.runtime.rpc import tls
from cardhall.runtime.world import World

_SPAN_MIN_MS, _SPAN_DEFAULT_MS, _SPAN_MAX_MS = 60_000, 15 * 60_000, 31 * 86_400_000
_POINTS = 120
_WINDOW_MIN_S = 60
_LINES_MAX = 20
_ALERTS_MAX = 200
_TIMEOUT_S = 8
_CONNECTIONS_MAX = 8

_Query = Callable[[str, dict[str, Any]], Awaitable[Any]]


class MonitorService(MonitorHandlers):
    """Reads Prometheus by a fixed set of queries. Callers choose only the span of time."""

    def __init__(self, settings: Settings, world: World) -> None:
        self._settings = settings
        self._world = world
        self._connections = asyncio.Semaphore(_CONNECTIONS_MAX)

    async def get_charts(
        self, request: pb.GetChartsRequest, caller: rpc.Caller
    ) -> pb.GetChartsResponse:
        span_ms = request.span_ms or _SPAN_DEFAULT_MS
        if not _SPAN_MIN_MS <= span_ms <= _SPAN_MAX_MS:
            raise Refused(Reason.REASON_INVALID_REQUEST, "Ask for a minute to 31 days of charts.")
        step_s, end_s = math.ceil(span_ms / 1000 / _POINTS), self._world.now_ms() // 1000
        times = {"start": end_s - span_ms // 1000 // step_s * step_s, "end": end_s, "step": step_s}
        window = f"{max(step_s, _WINDOW_MIN_S)}s"
        response = pb.GetChartsResponse(
            start_ms=times["start"] * 1000, end_ms=end_s * 1000, step_ms=step_s * 1000
        )
        async with self._prometheus() as ask:
            for chart in CHARTS:
                shown = response.charts.add(id=chart.id, title=chart.title, unit=chart.unit)
                for name, query in chart.queries.items():
                    data = await ask(
                        "query_range", {"query": query.replace(WINDOW, window), **times}
                    )
                    lines = (_line(name, series) for series in data["result"][:_LINES_MAX])
                    shown.lines.extend(line for line in lines if line.points)
        return response

    async def list_alerts(
        self, request: pb.ListAlertsRequest, caller: rpc.Caller
    ) -> pb.ListAlertsResponse:
        async with self._prometheus() as ask:
            alerts = [
                _alert(each)
                for each in (await ask("alerts", {}))["alerts"]
                if each["labels"]["alertname"].startswith("Cardhall")
            ]
        alerts.sort(key=lambda each: (not each.firing, each.severity, each.name, each.summary))
        return pb.ListAlertsResponse(alerts=alerts[:_ALERTS_MAX])

    @cached_property
    def _tls_context(self) -> SSLContext:
        return tls.client_context(self._settings)

    @asynccontextmanager
    async def _prometheus(self) -> AsyncIterator[_Query]:
        """Yields a query function. Errors in the block, such as a bad answer, become refusals."""
        if not (url := self._settings.prometheus_url):
            message = "Prometheus is not configured. Give the gateway the setting prometheus_url."
            raise Refused(Reason.REASON_NOT_ENABLED, message)
        import httpx  # slow to import, and most gateways are never asked

        async def ask(path: str, parameters: dict[str, Any]) -> Any:
            answer = await client.get(f"{url}/api/v1/{path}", params=parameters)
            return answer.raise_for_status().json()["data"]

        try:
            async with (
                asyncio.timeout(_TIMEOUT_S),
                self._connections,
                httpx.AsyncClient(
                    verify=self._tls_context, trust_env=False, timeout=None
                ) as client,
            ):
                yield ask
        except (httpx.TransportError, httpx.InvalidURL, TimeoutError):
            raise _unavailable(
                url, "does not answer. On a local stack, run `make monitor`"
            ) from None
        except httpx.HTTPStatusError as error:
            raise _unavailable(url, f"answers with HTTP {error.response.status_code}") from None
        except (httpx.HTTPError, ValueError, LookupError, TypeError):
            raise _unavailable(url, "gives an unknown answer. Check prometheus_url") from None


def _unavailable(url: str, what: str) -> Refused:
    without_password = re.sub(r"//.*@", "//", url)
    return Refused(Reason.REASON_UNAVAILABLE, f"Prometheus at {without_password} {what}.")


def _line(name: str, series: Any) -> pb.ChartLine:
    return pb.ChartLine(
        name=re.sub(r"\{\{(\w+)\}\}", lambda label: series["metric"].get(label[1], ""), name),
        points=[
            pb.ChartPoint(time_ms=round(time_s * 1000), value=value)
            for time_s, text in series["values"]
            if math.isfinite(value := float(text))
        ],
    )


def _alert(alert: Any) -> pb.Alert:
    return pb.Alert(
        name=alert["labels"]["alertname"],
        severity=alert["labels"].get("severity", ""),
        summary=alert["annotations"].get("summary", ""),
        firing=alert["state"] == "firing",
        since_ms=round(datetime.fromisoformat(alert["activeAt"]).timestamp() * 1000),
    )
