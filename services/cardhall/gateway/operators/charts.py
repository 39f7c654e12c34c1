"""The PromQL of the main charts, which the operator's page and Grafana's overview share."""

from collections.abc import Mapping
from typing import NamedTuple

from cardhall.api.gateway.v1.monitor_pb2 import ChartUnit

#: Stands for the time over which a rate is taken. Grafana fills it in by this name.
WINDOW = "$__rate_interval"
#: The answers that are the server's fault, not the caller's.
FAILED = 'reason=~"INTERNAL|UNAVAILABLE|OVERLOADED"'


class Chart(NamedTuple):
    """A chart, and the query for each of its lines."""

    id: str
    title: str
    unit: ChartUnit.ValueType
    #: PromQL by the line's name, in which {{label}} stands for that label's value.
    queries: Mapping[str, str]


def rate(series: str, by: str = "") -> str:
    return f"sum{f' by ({by}) ' if by else ''}(rate({series}[{WINDOW}]))"


def quantile(share: float, histogram: str, by: str = "") -> str:
    buckets = rate(f"{histogram}_bucket", f"le, {by}" if by else "le")
    return f"histogram_quantile({share}, {buckets})"


def percentiles(histogram: str) -> dict[str, str]:
    return {"p50": quantile(0.5, histogram), "p99": quantile(0.99, histogram)}


def _failures(counter: str) -> str:
    """Zero while none has failed, and nothing while none is counted at all."""
    gateway = 'service="gateway"'
    return f"{rate(f'{counter}{{{gateway}, {FAILED}}}')} or 0 * {rate(f'{counter}{{{gateway}}}')}"


CHARTS = (
    Chart(
        "players",
        "Players",
        ChartUnit.CHART_UNIT_COUNT,
        {"online": "sum(cardhall_players_online)", "seated": "sum(cardhall_players_at_tables)"},
    ),
    Chart(
        "tables",
        "Tables",
        ChartUnit.CHART_UNIT_COUNT,
        {"{{game}}": "sum by (game) (cardhall_tables_loaded)"},
    ),
    Chart(
        "traffic",
        "Moves and calls",
        ChartUnit.CHART_UNIT_PER_SECOND,
        {
            "moves": rate("cardhall_commands_total"),
            "calls": rate('cardhall_rpcs_total{service="gateway"}'),
        },
    ),
    Chart(
        "latency",
        "Time to answer a move",
        ChartUnit.CHART_UNIT_SECONDS,
        percentiles("cardhall_command_duration_seconds"),
    ),
    Chart(
        "failures",
        "Failures",
        ChartUnit.CHART_UNIT_PER_SECOND,
        {"moves": _failures("cardhall_commands_total"), "calls": _failures("cardhall_rpcs_total")},
    ),
    Chart(
        "waiting",
        "Wait for a seat",
        ChartUnit.CHART_UNIT_SECONDS,
        percentiles("cardhall_ticket_wait_seconds"),
    ),
    Chart(
        "chips",
        "Chips",
        ChartUnit.CHART_UNIT_COUNT,
        {"in play": "max(cardhall_chips_in_play)", "rake": "max(cardhall_rake_chips)"},
    ),
    Chart(
        "lag",
        "Facts behind",
        ChartUnit.CHART_UNIT_COUNT,
        {"{{service}}": "max by (service) (cardhall_consumer_lag_facts)"},
    ),
    Chart(
        "loop",
        "Event-loop lag, p99",
        ChartUnit.CHART_UNIT_SECONDS,
        {"{{service}}": quantile(0.99, "cardhall_event_loop_lag_seconds", "service")},
    ),
)
