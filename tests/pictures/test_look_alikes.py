"""Pictures that must be found though their pixels differ, and pictures that must not be though few do."""

import io

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFilter, ImageFont

from gbscript.vision.templates import ImageTemplate, all_matches, best_match
from tests.ocr.scenes import scenery
from tests.reacting.stage import picture

STAR = [(20, 2), (25, 15), (38, 15), (28, 23), (32, 37), (20, 29), (8, 37), (12, 23), (2, 15), (15, 15)]


def label(text, size=20, ink="white", ground="#283c8c", shift=0.0):
    large = Image.new("RGB", (6 * 200, 6 * 36), ground)
    ImageDraw.Draw(large).text((6 * (30 + shift), 6 * (6 + shift)), text, ink, ImageFont.load_default(6 * size))
    return large.reduce(6)


def checkbox(ticked, ink="black"):
    result = label("Enable sound effects", 14, "black", "#e6e6e6")
    ImageDraw.Draw(result).rectangle((8, 8, 23, 23), "white", "black")
    if ticked:
        ImageDraw.Draw(result).line([(11, 16), (14, 20), (20, 11)], ink, 2)
    return result


def star(fill, outline=None, opacity=255):
    large = Image.new("RGBA", (160, 160), (*Image.new("RGB", (1, 1), outline or fill).getpixel((0, 0)), 0))
    ImageDraw.Draw(large).polygon([(4 * x, 4 * y) for x, y in STAR], fill, outline, 10)
    result = large.reduce(4)
    result.putalpha(result.getchannel("A").point(lambda alpha: alpha * opacity // 255))
    return result


def template(image):
    return ImageTemplate(np.asarray(image.convert("RGBA")))


def centres(screen, wanted):
    return sorted(match.box.centre for match in all_matches(np.asarray(screen), template(wanted), 0.9))


@pytest.mark.parametrize(
    ("wanted", "shown"),
    [
        (checkbox(True), checkbox(False)),
        (checkbox(False), checkbox(True)),
        (checkbox(False), checkbox(True, "#d8d8d8")),
        (label("Continue"), label("Continue", ink="#c8c8c8")),
        (label("Score: 1000"), label("Score: 1900")),
        (label("Score: 1000", 12), label("Score: 1800", 12, shift=0.5)),
        (label("Time 1:05", 13), label("Time 1.05", 13)),
    ],
)
def test_a_near_miss_is_found_only_with_a_lower_threshold(wanted, shown):
    screen = scenery(1)
    screen.paste(shown, (100, 50))
    match = best_match(np.asarray(screen), template(wanted))
    assert match.box.centre == pytest.approx((200, 68), abs=1)
    assert 0.7 < match.score < 0.9


@pytest.mark.parametrize("shape", ["rectangle", "ellipse"])
def test_a_faint_box_is_not_a_faint_circle_though_the_picture_was_compressed(shape):
    def control(drawn):
        result = label("Sound effects", 14, "black", "white")
        getattr(ImageDraw.Draw(result), drawn)((10, 9, 22, 21), "white", "#c8c8c8")
        return result

    control(shape).save(saved := io.BytesIO(), "JPEG", quality=75)
    screen = Image.new("RGB", (200, 72))
    screen.paste(control("rectangle"), (0, 0))
    screen.paste(control("ellipse"), (0, 36))
    assert centres(screen, Image.open(saved)) == [(100, 18 if shape == "rectangle" else 54)]


@pytest.mark.parametrize("shift", [0, 3])
def test_a_flat_letter_is_not_found_in_one_that_has_a_stroke_more(shift):
    def letter(character, shift=0):
        large = Image.new("RGBA", (32, 32), (255, 255, 255, 0))
        ImageDraw.Draw(large).text((4, 0), character, "white", ImageFont.truetype("DejaVuSerif-Bold.ttf", 22))
        return large.transform(large.size, Image.AFFINE, (1, 0, shift / 6, 0, 1, shift / 6), Image.BILINEAR)

    screen = Image.new("RGB", (120, 40), "#101028")
    for x, character in ((0, "E"), (40, "F"), (80, "P")):
        screen.paste(shown := letter(character, shift), (x, 0), shown)
    assert centres(screen, letter("F")) == [pytest.approx((52, 13), abs=2)]


def test_a_flat_shape_is_found_in_front_of_clouds_and_of_spots_in_other_colours():
    screen = Image.new("RGB", (200, 60), "#203050")
    ImageDraw.Draw(screen).ellipse((10, 32, 36, 56), "#9098a8")
    screen = screen.filter(ImageFilter.GaussianBlur(2))
    ImageDraw.Draw(screen).ellipse((112, 14, 117, 19), "#ffb0d0")
    for x in (10, 100):
        screen.paste(star("white"), (x, 10), star("white"))
    assert centres(screen, star("white")) == [pytest.approx((30, 30), abs=1), pytest.approx((120, 30), abs=1)]


def test_a_glow_is_found_where_it_fades_and_not_in_an_area_of_its_colour():
    glow = Image.new("RGBA", (80, 80), "white")
    glow.putalpha(Image.radial_gradient("L").resize((80, 80)).point(lambda level: min(255, max(0, 320 - 2 * level))))
    screen = Image.new("RGB", (300, 100), "#203050")
    ImageDraw.Draw(screen).polygon([(150, 0), (300, 0), (300, 100), (190, 100)], "white")
    assert centres(screen, glow) == []
    screen.paste(glow, (10, 10), glow)
    assert centres(screen, glow) == [pytest.approx((50, 50), abs=1)]


def test_a_shifted_picture_is_found_among_many_look_alikes_that_are_not_shifted():
    screen = Image.new("RGB", (800, 216))
    for n in range(24):
        screen.paste(label(f"High score: 10{n:02}", shift=0.5 * (n == 8)), (n % 4 * 200, n // 4 * 36))
    wanted = label("High score: 1008").crop((20, 2, 196, 34))
    assert centres(screen, wanted) == [pytest.approx((108, 90), abs=1)]
    assert best_match(np.asarray(screen), template(wanted)).score >= 0.9


def test_a_flat_shape_is_found_by_its_outline_and_not_in_a_panel_or_a_larger_shape():
    screen = scenery(1)
    screen.paste("white", (0, 0, 200, 90))
    screen.paste(larger := star("white").resize((60, 60)), (380, 10), larger)
    assert centres(screen, star("white")) == []
    screen.paste(star("white"), (300, 120), star("white"))
    assert centres(screen, star("white")) == [pytest.approx((320, 140), abs=1)]


@pytest.mark.parametrize("opacity", [200, 140])
def test_a_translucent_picture_is_found_on_any_ground_and_nowhere_else(opacity):
    ghost, screen = star("#50c8ff", "navy", opacity), scenery(2)
    screen.paste("#5090d0", (0, 0, 200, 90))
    screen.paste("white", (0, 100, 100, 200))
    assert centres(screen, ghost) == []
    for place in ((30, 130), (300, 100)):
        screen.paste(ghost, place, ghost)
    assert centres(screen, ghost) == [pytest.approx((50, 150), abs=1), pytest.approx((320, 120), abs=1)]


def test_a_failure_blames_the_detail_the_outline_or_the_transparency_and_not_the_size(stage):
    stage.play(picture((label("Score: 1900"), 20, 20), ("white", 20, 100, 200, 100)))
    hints = {"threshold: 0.8": label("Score: 1000"), "outline": star("white"), "transparent": star("red", "navy", 200)}
    for hint, wanted in hints.items():
        stage.save("wanted.png", wanted)
        failure = stage.fails("- image_find: {path: $DIR/wanted.png, timeout: 0s}")
        assert hint in failure and "scale" not in failure
