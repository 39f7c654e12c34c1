"""A report as one HTML page, with no script and nothing to fetch."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import date, timedelta

from cardhall.audit.reports.charts import bar_chart, column_chart, markup_of
from cardhall.audit.reports.period_report import PeriodReport
from cardhall.audit.reports.sections import Section, cell_text, verdict, verdict_details

#: Further rows of a table are folded away.
_ROWS_OPEN = 15
#: A longer period is charted by month.
_DAYS_MAX = 120

_HEAD = """<!doctype html>
<html lang="en"><head><meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Cardhall audit report</title>
<style>
body { font: 15px/1.45 system-ui, sans-serif; color: #1c2530; background: #fff;
  max-width: 64rem; margin: 2rem auto; padding: 0 1rem; }
h1 { margin-bottom: 0; } h2 { font-size: 1.1rem; margin: 2rem 0 .5rem; }
p { margin: .3rem 0; overflow-wrap: anywhere; }
.verdict { border-left: 6px solid #b7791f; background: #fdf6e7; padding: .6rem 1rem; margin: 1rem 0; }
.passed { border-color: #24744a; background: #ebf6ef; }
.failed { border-color: #b3261e; background: #fcecea; }
dl { display: flex; flex-wrap: wrap; gap: .8rem 2.5rem; }
dt, th, summary { color: #55616e; } dd { margin: 0; font-size: 1.5rem; }
.charts { display: grid; grid-template-columns: repeat(auto-fit, minmax(min(22rem, 100%), 1fr));
  gap: 1.5rem 3rem; margin-top: 2rem; }
figure { margin: 0; break-inside: avoid; } figcaption { font-weight: 600; margin-bottom: .4rem; }
svg { width: 100%; font-size: 12px; } rect { fill: #33689e; } path { stroke: #d5dae0; }
.rows, pre { overflow-x: auto; } pre { background: #f3f5f7; padding: .6rem; font-size: 12px; }
table { border-collapse: collapse; width: 100%; font-size: 13px; }
th, td { text-align: left; vertical-align: top; padding: .3rem .5rem; border-bottom: 1px solid #e1e5ea; }
td { max-width: 20rem; overflow-wrap: break-word; unicode-bidi: isolate; }
.number { text-align: right; font-variant-numeric: tabular-nums; }
</style></head><body><h1>Cardhall audit report</h1>"""  # noqa: E501


def html_page(report: PeriodReport, scope: str, sections: Sequence[Section]) -> str:
    """`scope` says which period and hands the report is of."""
    parts = [_HEAD, f"<p>{markup_of(scope)}</p>", _verdict(report), _totals(report)]
    parts += ['<div class="charts">', *_charts(report), "</div>"]
    for section in sections:
        if section.rows or section.name != "failures":
            parts += _section(section)
    if report.checkpoints:
        note = "\n".join(map(markup_of, report.checkpoints.note.splitlines()))
        parts.append("<p>The newest signed checkpoint, which extends both:</p>")
        parts.append(f"<pre>{note}\n</pre>")
    return "\n".join([*parts, "</body></html>\n"])


def _verdict(report: PeriodReport) -> str:
    checked, style = report.verification, ""
    if report.verified is False or report.shuffles.fair() is False:
        style = "failed"
    elif checked and checked.keys_pinned:
        style = "passed"
    details = "".join(f"<p>{markup_of(line)}</p>" for line in verdict_details(report))
    return f'<div class="verdict {style}"><b>{markup_of(verdict(report))}</b>{details}</div>'


def _totals(report: PeriodReport) -> str:
    figures = (
        f"<div><dt>{name.replace('_', ' ').capitalize()}</dt><dd>{value:,}</dd></div>"
        for name, value in vars(report.hands.total).items()
    )
    return f"<dl>{''.join(figures)}</dl>"


def _charts(report: PeriodReport) -> Iterator[str]:
    for figure in ("hands", "rake"):
        by_day = {day: getattr(totals, figure) for day, totals in report.hands.days.items()}
        unit, bars = _over_time(by_day)
        yield column_chart(f"{figure.capitalize()} by {unit}", bars)
    rooms = report.hands.rooms.items()
    for figure in ("hands", "stakes", "rake"):
        bars = [(room or game, getattr(totals, figure)) for (game, room), totals in rooms]
        yield bar_chart(f"{figure.capitalize()} by room", bars)
    issued = [(row.kind, row.issued) for row in report.ledger.issued.rows() if row.asset == "chips"]
    yield bar_chart("Chips issued by kind", issued)


def _over_time(by_day: dict[str, int]) -> tuple[str, list[tuple[str, int]]]:
    """Days or months without a hand keep their place."""
    dates = []
    for day in by_day:
        with suppress(ValueError):  # the day of a damaged record
            dates.append(date.fromisoformat(day))
    if not dates:
        return "day", []
    first, span = min(dates), (max(dates) - min(dates)).days + 1
    unit, letters = ("day", len("2026-01-31")) if span <= _DAYS_MAX else ("month", len("2026-01"))
    sums: Counter[str] = Counter()
    for step in range(span):
        day = (first + timedelta(days=step)).isoformat()
        sums[day[:letters]] += by_day.get(day, 0)
    return unit, list(sums.items())


def _section(section: Section) -> Iterator[str]:
    yield f'<h2 id="{section.name}">{markup_of(section.title)}</h2>'
    if section.rows:
        yield _table(section, slice(_ROWS_OPEN))
    if (more := len(section.rows) - _ROWS_OPEN) > 0:
        rest = _table(section, slice(_ROWS_OPEN, None))
        yield f"<details><summary>{more:,} more</summary>{rest}</details>"
    if note := section.note(len(section.rows)):
        yield f"<p>{note}</p>"


def _table(section: Section, rows: slice) -> str:
    styles = ["" if isinstance(cell, str) else ' class="number"' for cell in section.rows[0]]

    def line(tag: str, texts: Sequence[str]) -> str:
        cells = zip(styles, map(markup_of, texts), strict=True)
        return f"<tr>{''.join(f'<{tag}{style}>{text}</{tag}>' for style, text in cells)}</tr>\n"

    body = "".join(line("td", list(map(cell_text, row))) for row in section.rows[rows])
    return f'<div class="rows"><table>{line("th", section.headings)}{body}</table></div>'
