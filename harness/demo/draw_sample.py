"""Draws sample.png, the quickstart's picture: print, thin lines and curves, which bicubic blurs."""
import math
from pathlib import Path

from PIL import Image, ImageDraw, ImageFont

WIDTH, HEIGHT = 256, 192
OVERSAMPLE = 8  # Pillow does not antialias shapes
INK, PAPER, RED, GOLD = "#14213d", "#fffaf0", "#d62839", "#ffc94d"

Point = tuple[float, float]


class Pen:
    """Draws on the oversampled canvas, in the coordinates of the finished picture."""

    def __init__(self) -> None:
        self.canvas = Image.new("RGB", (WIDTH * OVERSAMPLE, HEIGHT * OVERSAMPLE))
        self.draw = ImageDraw.Draw(self.canvas)

    @staticmethod
    def scale(points: list[Point]) -> list[Point]:
        return [(x * OVERSAMPLE, y * OVERSAMPLE) for x, y in points]

    def fill(self, points: list[Point], colour: str) -> None:
        self.draw.polygon(self.scale(points), colour)

    def line(self, points: list[Point], colour: str, width: float) -> None:
        self.draw.line(self.scale(points), colour, round(width * OVERSAMPLE), joint="curve")

    def text(self, at: Point, words: str, font: str, size: int, colour: str) -> None:
        self.draw.text(self.scale([at])[0], words, colour, ImageFont.truetype(font, size * OVERSAMPLE))


def circle(centre: Point, radius: float, sides: int) -> list[Point]:
    angles = [math.tau * i / sides for i in range(sides + 1)]
    return [(centre[0] + radius * math.cos(a), centre[1] + radius * math.sin(a)) for a in angles]


def landscape(pen: Pen) -> None:
    for y in range(HEIGHT):
        t = min(y / 130, 1)
        pen.line([(0, y + 0.5), (WIDTH, y + 0.5)], f"rgb({120 + 135 * t:.0f},{195 + 35 * t:.0f},"
                 f"{245 - 55 * t:.0f})", 1.5)
    pen.fill(circle((112, 98), 24, 90), PAPER)
    for level, phase, colour in ((112, 0.5, "#58a88b"), (126, 2.6, "#23735f")):
        ridge: list[Point] = [(x, level + 9 * math.sin(x / 27 + phase)) for x in range(WIDTH + 1)]
        pen.fill([*ridge, (WIDTH, HEIGHT), (0, HEIGHT)], colour)


def big_wheel(pen: Pen) -> None:
    x, y = hub = (198, 68)
    for radius in (48, 34):
        pen.line(circle(hub, radius, 120), INK, 1.4)
    for end in circle(hub, 48, 24):
        pen.line([hub, end], INK, 0.9)
    pen.line([(x - 27, 148), hub, (x + 27, 148)], PAPER, 3)
    for i, car in enumerate([*circle(hub, 48, 12)[:-1], hub]):
        pen.fill(circle(car, 6, 40), INK)
        pen.fill(circle(car, 4.6, 40), (RED, GOLD)[i % 2])


def tent(pen: Pen) -> None:
    for i in range(10):
        left, right, colour = 12 + 8 * i, 20 + 8 * i, (RED, PAPER)[i % 2]
        pen.fill([(52, 80), (left, 116), (left, 148), (right, 148), (right, 116)], colour)
    pen.line([(12, 116), (92, 116)], INK, 1.4)
    pen.fill([(52, 121), (41, 148), (63, 148)], INK)
    pen.fill([(52, 64), (67, 68), (52, 73)], RED)
    pen.line([(52, 63), (52, 82)], INK, 1.2)


def lettering(pen: Pen) -> None:
    pen.text((9, 7), "texelnet", "DejaVuSerif-Bold.ttf", 28, INK)
    pen.text((11, 40), "Twice the pixels", "DejaVuSans.ttf", 13, INK)
    pen.fill([(0, 148), (WIDTH, 148), (WIDTH, HEIGHT), (0, HEIGHT)], PAPER)
    pen.text((9, 154), "Five dozen big jugs, quickly waxed", "DejaVuSerif.ttf", 13, INK)
    pen.text((9, 173), "vec4 y = max(w * x + b, 0.0); // 2x", "DejaVuSansMono.ttf", 11, INK)


def main() -> None:
    pen = Pen()
    for part in (landscape, big_wheel, tent, lettering):
        part(pen)
    pen.canvas.reduce(OVERSAMPLE).save(Path(__file__).with_name("sample.png"), optimize=True)


if __name__ == "__main__":
    main()
