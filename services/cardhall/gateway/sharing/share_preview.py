"""Draws a shared run's preview image. The gateway knows no game, so it shows only the result."""

import math
import unicodedata
from functools import cache
from io import BytesIO
from pathlib import Path

from PIL import Image, ImageDraw, ImageFilter, ImageFont, ImageOps

from cardhall.gateway.sharing.share_page import HEIGHT, PREVIEW_SIZE, WIDTH, Caption

Font = ImageFont.FreeTypeFont
Point = tuple[float, float]

_NIGHT, _FELT, _GOLD, _TEXT, _MUTED = "#0b1512", "#17694d", "#ecc672", "#f4efe2", "#b9cbc1"
_INKS = {"C": "#14693f", "D": "#1c5fc4", "H": "#c9202f", "S": "#1b2030"}
_LEFT, _TEXT_WIDTH = 84, 560
_CARD_WIDTH, _CARD_HEIGHT = 216, 304
#: Pillow's shapes have jagged edges, so cards are drawn this much larger and then reduced.
_SUPERSAMPLING = 3
#: No font has a glyph for it, so it shows what a missing one looks like.
_NO_CHARACTER = "\uffff"


def draw_preview(caption: Caption, font_file: Path | None) -> bytes:
    def font_of(size: int) -> Font:
        font = ImageFont.truetype(font_file, size) if font_file else ImageFont.load_default(size)
        assert isinstance(font, Font)
        return font

    def write(text: str, baseline: int, size: int, colour: str) -> None:
        while (font := font_of(size)).getlength(text) > _TEXT_WIDTH and size > 6:
            size = size * 9 // 10
        pen.text((_LEFT, baseline), text, colour, font, anchor="ls")

    image = _background().copy()
    pen, sample = ImageDraw.Draw(image), font_of(24)
    nickname = legible(caption.nickname, sample)
    write(legible(caption.game, sample), 136, 56, _TEXT)
    pen.rectangle((_LEFT, 162, _LEFT + 72, 165), _GOLD)
    write(f"{nickname} scored" if nickname else "Final score", 262, 42, _TEXT)
    write(caption.score, 432, 184, _GOLD)
    write(caption._replace(room=legible(caption.room, sample)).details, 512, 30, _MUTED)
    write("Watch the verified replay", 556, 30, _GOLD)
    image.save(png := BytesIO(), "PNG", compress_level=3)
    return png.getvalue()


def legible(text: str, font: Font) -> str:
    """The text, without accents if the font lacks them. Empty if the font cannot show it."""
    missing = font.getmask(_NO_CHARACTER)
    blank = (missing.size, bytes(missing))

    def has(character: str) -> bool:
        mask = font.getmask(character)
        return character == " " or (mask.size, bytes(mask)) != blank

    bare = "".join(c for c in unicodedata.normalize("NFKD", text) if not unicodedata.combining(c))
    return next((form for form in (text, bare) if all(map(has, form))), "")


@cache
def _background() -> Image.Image:
    """Felt under a lamp, with a fan of the four suits."""
    lamp = Image.radial_gradient("L").resize(PREVIEW_SIZE, box=(0, 62, 176, 194))
    image = ImageOps.colorize(lamp, _FELT, _NIGHT, whitepoint=210)
    frame = (24, 24, WIDTH - 25, HEIGHT - 25)
    ImageDraw.Draw(image, "RGBA").rounded_rectangle(frame, 18, outline=f"{_GOLD}55", width=2)
    for suit, degrees in zip("CDSH", (-21, -7, 7, 21), strict=True):
        card = ImageOps.expand(_card(suit), 30 * _SUPERSAMPLING)
        card = card.rotate(-degrees, Image.Resampling.BILINEAR, expand=True).reduce(_SUPERSAMPLING)
        angle = math.radians(degrees)
        x = round(908 + 270 * math.sin(angle) - card.width / 2)
        y = round(570 - 270 * math.cos(angle) - card.height / 2)
        shadow = card.getchannel("A").filter(ImageFilter.GaussianBlur(10))
        image.paste("black", (x - 4, y + 8), shadow.point(lambda alpha: alpha // 2))
        image.paste(card, (x, y), card)
    return image


def _card(suit: str) -> Image.Image:
    width, height = _CARD_WIDTH * _SUPERSAMPLING, _CARD_HEIGHT * _SUPERSAMPLING
    card = Image.new("RGBA", (width, height))
    pen = ImageDraw.Draw(card)
    pen.rounded_rectangle((0, 0, width - 1, height - 1), 16 * _SUPERSAMPLING, "#fdfaf1")
    corner = 34 * _SUPERSAMPLING
    for x, y, size in (
        (corner, corner, 19 * _SUPERSAMPLING),
        (width / 2, height / 2, 58 * _SUPERSAMPLING),
        (width - corner, height - corner, -19 * _SUPERSAMPLING),
    ):
        for outline in _pip(suit):
            pen.polygon([(x + size * dx, y + size * dy) for dx, dy in outline], _INKS[suit])
    return card


def _pip(suit: str) -> list[list[Point]]:
    """The shapes of a suit's sign, within 1 of the origin."""
    turn = [math.tau * step / 96 for step in range(96)]
    heart = [(math.sin(t) ** 3, -_heart_height(t)) for t in turn]
    stem: list[Point] = [(0, -0.2), (0.12, 0.65), (0.34, 1), (-0.34, 1), (-0.12, 0.65)]
    if suit == "H":
        return [heart]
    if suit == "S":
        return [[(0.9 * x, -0.85 * y - 0.15) for x, y in heart], stem]
    if suit == "D":
        return [[(-0.8, 0), (0, -1), (0.8, 0), (0, 1)]]
    leaves = ((0, -0.52, 0.44), (-0.48, 0.2, 0.44), (0.48, 0.2, 0.44), (0, 0, 0.25))
    return [
        *([(x + r * math.cos(t), y + r * math.sin(t)) for t in turn] for x, y, r in leaves),
        stem,
    ]


def _heart_height(t: float) -> float:
    waves = sum(weight * math.cos(n * t) for n, weight in enumerate((13, -5, -2, -1), 1))
    return (waves + 2.5) / 15
