"""Luma pictures to train and test the demo model: scikit-image's bundled photos, and drawn ones."""
import random
import string

import numpy as np
import skimage.data
from PIL import Image, ImageDraw, ImageFilter, ImageFont

# Name and share of the training set. Everyday scenes count for more than textures.
TRAINING_PHOTOS = {"camera": 6, "coffee": 8, "rocket": 4, "coins": 2, "brick": 1, "grass": 1, "gravel": 1,
                   "immunohistochemistry": 1}
HELD_OUT = ("astronaut", "chelsea", "page", "text")
FONTS = ("DejaVuSans.ttf", "DejaVuSans-Bold.ttf", "DejaVuSansMono.ttf", "DejaVuSerif.ttf",
         "DejaVuSerif-Bold.ttf")
FILTERS = {"bicubic": Image.Resampling.BICUBIC, "box": Image.Resampling.BOX}
CANVAS = 768


def photo(name: str) -> Image.Image:
    return Image.fromarray(getattr(skimage.data, name)()).convert("L")


def halve(picture: Image.Image, how: Image.Resampling) -> tuple[Image.Image, Image.Image]:
    """Returns the half-size picture, and the original cut to even sides."""
    width, height = picture.width // 2, picture.height // 2
    high = picture.crop((0, 0, 2 * width, 2 * height))
    return high.resize((width, height), how), high


def to_floats(picture: Image.Image) -> np.ndarray:
    return np.asarray(picture, np.float32) / 255


def draw_print(rng: random.Random) -> Image.Image:
    canvas = Image.new("L", (CANVAS, CANVAS), rng.randint(150, 255))
    draw, ink = ImageDraw.Draw(canvas), rng.randint(0, 90)
    letters = string.ascii_lowercase * 4 + string.ascii_uppercase + string.digits + ".,:()-" + " " * 30
    y = 0
    while y < CANVAS:
        size = round(24 * 4 ** rng.random())
        font = ImageFont.truetype(rng.choice(FONTS), size)
        draw.text((0, y), "".join(rng.choices(letters, k=80)), ink, font)
        y += round(size * rng.uniform(1.1, 1.5))
    angle = rng.choice((0, rng.uniform(-8, 8)))
    return canvas.rotate(angle, Image.Resampling.BICUBIC, fillcolor=canvas.getpixel((0, 0)))


def draw_shapes(rng: random.Random) -> Image.Image:
    canvas = Image.new("L", (CANVAS, CANVAS), rng.randrange(256))
    draw = ImageDraw.Draw(canvas)
    for _ in range(120):
        x, y = rng.uniform(0, CANVAS), rng.uniform(0, CANVAS)
        reach, tone = 12 * 16 ** rng.random(), rng.randrange(256)
        corners = [(x + rng.uniform(-reach, reach), y + rng.uniform(-reach, reach)) for _ in range(3)]
        box = (x - reach, y - reach * rng.random(), x + reach, y + reach * rng.random())
        match rng.randrange(5):
            case 0:
                draw.polygon(corners, tone)
            case 1:
                draw.line(corners, tone, rng.randint(2, 12))
            case 2:
                draw.ellipse(box, tone)
            case 3:
                draw.ellipse(box, outline=tone, width=rng.randint(2, 12))
            case _:
                draw.rectangle(box, tone)
    return canvas


def photograph(canvas: Image.Image, rng: random.Random) -> Image.Image:
    """Shrinks a drawing to antialias it, sometimes with a camera's blur and noise."""
    if rng.random() < 0.4:
        canvas = canvas.filter(ImageFilter.GaussianBlur(rng.uniform(0.5, 2.5)))
    how = rng.choice((Image.Resampling.BOX, Image.Resampling.LANCZOS))
    pixels = np.asarray(canvas.resize((CANVAS // 3, CANVAS // 3), how))
    noise = np.random.default_rng(rng.getrandbits(32)).normal(0, rng.choice((0, 0, 1, 3)), pixels.shape)
    return Image.fromarray((pixels + noise).clip(0, 255).round().astype(np.uint8))


def vary(picture: Image.Image, rng: random.Random) -> Image.Image:
    """A new scale and pixel grid, which stretches the few photos further."""
    scale = rng.choice((1, rng.uniform(0.5, 1)))
    picture = picture.crop((rng.randrange(2), rng.randrange(2), picture.width, picture.height))
    size = (round(picture.width * scale), round(picture.height * scale))
    return picture.resize(size, Image.Resampling.LANCZOS)


def training_pairs(rng: random.Random) -> list[tuple[np.ndarray, np.ndarray]]:
    """(Half size, full size) pairs. Both filters appear, as the model cannot know how its input was made."""
    pictures: list[Image.Image] = []
    for name, share in TRAINING_PHOTOS.items():
        original = photo(name)
        pictures += [vary(original, rng) for _ in range(12 * share)]
    pictures += [photograph(draw_print(rng), rng) for _ in range(90)]
    pictures += [photograph(draw_shapes(rng), rng) for _ in range(60)]
    pairs = [halve(picture, rng.choice(list(FILTERS.values()))) for picture in pictures]
    return [(to_floats(low), to_floats(high)) for low, high in pairs]
