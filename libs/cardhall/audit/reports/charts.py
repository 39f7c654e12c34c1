"""Bar charts as inline SVG. The page's style sheet gives them their colours."""

from collections.abc import Sequence
from html import escape

from cardhall.characters import printable

Bars = Sequence[tuple[str, int]]

_WIDTH = 440
_BARS_MAX = 12
_ROW_HEIGHT, _LABEL_WIDTH, _VALUE_WIDTH, _LABEL_LETTERS = 24, 135, 105, 20
_PLOT_TOP, _PLOT_HEIGHT, _COLUMN_WIDTH_MAX = 20, 110, 48


def markup_of(text: str) -> str:
    """Anyone's text, made safe inside an element or an attribute."""
    return escape(printable(text))


def bar_chart(title: str, bars: Bars) -> str:
    """The largest first. Those that do not fit are summed in the last bar."""
    bars = sorted((bar for bar in bars if bar[1] > 0), key=lambda bar: -bar[1])
    if len(bars) > _BARS_MAX:
        rest = bars[_BARS_MAX - 1 :]
        bars = [*bars[: _BARS_MAX - 1], (f"{len(rest)} others", sum(value for _, value in rest))]
    largest, shapes = max((value for _, value in bars), default=1), []
    for row, (label, value) in enumerate(bars):
        y, width = row * _ROW_HEIGHT, (_WIDTH - _LABEL_WIDTH - _VALUE_WIDTH) * value / largest
        short = label if len(label) <= _LABEL_LETTERS else f"{label[: _LABEL_LETTERS - 1]}…"
        shapes += [
            _text(_LABEL_WIDTH - 8, y + 16, short, "end"),
            _bar(_LABEL_WIDTH, y + 3, max(width, 1), _ROW_HEIGHT - 6, label, value),
            _text(_LABEL_WIDTH + width + 6, y + 16, f"{value:,}"),
        ]
    return _figure(title, len(bars) * _ROW_HEIGHT, shapes)


def column_chart(title: str, bars: Bars) -> str:
    """In the order given, with the first and the last labelled."""
    if (largest := max((value for _, value in bars), default=0)) <= 0:
        return _figure(title, 0, [])
    step, base = _WIDTH / len(bars), _PLOT_TOP + _PLOT_HEIGHT
    width = min(0.8 * step, _COLUMN_WIDTH_MAX)
    shapes = [f'<path d="M0 {y}H{_WIDTH}"/>' for y in (_PLOT_TOP, base)]
    shapes.append(_text(0, _PLOT_TOP - 6, f"{largest:,}"))
    for at, (label, value) in enumerate(bars):
        height = _PLOT_HEIGHT * max(value, 0) / largest
        x = at * step + (step - width) / 2
        shapes.append(_bar(x, base - height, width, height, label, value))
    inset = max(step / 2, 38)
    for x, label in {inset: bars[0][0], _WIDTH - inset: bars[-1][0]}.items():
        shapes.append(_text(x, base + 16, label, "middle"))
    return _figure(title, base + 22, shapes)


def _text(x: float, y: float, text: str, anchor: str = "start") -> str:
    return f'<text x="{x:.1f}" y="{y:.1f}" text-anchor="{anchor}">{markup_of(text)}</text>'


def _bar(x: float, y: float, width: float, height: float, label: str, value: int) -> str:
    place = f'x="{x:.2f}" y="{y:.2f}" width="{width:.2f}" height="{height:.2f}"'
    return f"<rect {place}><title>{markup_of(label)}: {value:,}</title></rect>"


def _figure(title: str, height: int, shapes: Sequence[str]) -> str:
    name = markup_of(title)
    svg = f'<svg viewBox="0 0 {_WIDTH} {height}" role="img" aria-label="{name}">'
    body = f"{svg}{''.join(shapes)}</svg>" if shapes else "<p>None.</p>"
    return f"<figure><figcaption>{name}</figcaption>{body}</figure>"
