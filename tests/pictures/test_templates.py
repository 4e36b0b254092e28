import cv2
import numpy as np
import pytest
from PIL import Image, ImageDraw

from gbscript.errors import InvalidInput
from gbscript.geometry import Box
from gbscript.vision.scaling import ScaledPicture
from gbscript.vision.templates import best_match, load_template
from tests.ocr.scenes import SCREENS, plain, scenery, write

THRESHOLD = 0.9


@pytest.fixture
def search(tmp_path):
    def search(image, template):
        Image.fromarray(np.asarray(template)).save(tmp_path / "template.png")
        return best_match(np.asarray(image), load_template(tmp_path / "template.png"))

    return search


def button(label):
    picture = plain("navy", (160, 44))
    ImageDraw.Draw(picture).rectangle((0, 0, 159, 43), outline="gold", width=4)
    write(picture, label, (40, 12), 16, fill="gold")
    return picture


def test_any_crop_of_a_game_screen_is_found_even_through_noise(search):
    screen = np.asarray(Image.open(SCREENS / "tuning" / "multiplayer.webp").convert("RGB"))
    random = np.random.default_rng(0)
    noisy = np.clip(screen + random.integers(-3, 4, screen.shape), 0, 255).astype(np.uint8)
    for _ in range(20):
        crop = Box(*random.integers(0, (820, 560)), *random.integers(2, (200, 160))).crop(screen)
        exact = search(screen, crop)
        assert exact.score == 1
        assert np.array_equal(exact.box.crop(screen), crop)
        assert search(noisy, crop).score >= THRESHOLD


def test_the_right_one_of_many_alike(search):
    screen = plain("black", (1280, 720))
    for n in range(98):
        screen.paste(button(f"Level {n}"), (n % 7 * 171, n // 7 * 49))
    for n in (0, 38, 88, 97):
        assert search(screen, button(f"Level {n}")).box == Box(n % 7 * 171, n // 7 * 49, 160, 44)


def test_the_same_frame_with_another_label_is_no_match(search):
    screen = scenery(1)
    screen.paste(button("Quit"), (100, 50))
    assert search(screen, button("Play")).score < THRESHOLD


def test_a_template_saved_as_jpeg_still_matches(search, tmp_path):
    screen = scenery(1)
    screen.paste(button("Play"), (100, 50))
    button("Play").save(tmp_path / "play.jpg", quality=90)
    match = best_match(np.asarray(screen), load_template(tmp_path / "play.jpg"))
    assert match.box == Box(100, 50, 160, 44)
    assert match.score >= THRESHOLD


def test_transparent_pixels_match_anything(search):
    sprite = np.zeros((60, 60, 4), np.uint8)
    cv2.circle(sprite, (30, 30), 18, (255, 200, 0, 255), 6)
    for seed in range(3):
        screen = scenery(seed)
        assert search(screen, sprite).score < THRESHOLD
        # The transparent margin hangs over the screen's edge.
        screen.paste(Image.fromarray(sprite), (-5, 70), Image.fromarray(sprite))
        match = search(screen, sprite)
        assert (match.box.centre, match.score) == ((25, 100), 1)


def test_a_flat_template(search):
    screen = plain((0, 130, 0))
    assert search(screen, plain("red", (20, 20))).score < 0.1
    screen.paste("red", (300, 90, 320, 110))
    match = search(screen, plain("red", (20, 20)))
    assert (match.box, match.score) == (Box(300, 90, 20, 20), 1)


@pytest.mark.parametrize("colour", ["black", "navy", "white"])
def test_a_flat_screen_matches_no_picture(search, colour):
    label = plain(colour, (200, 80))
    write(label, "ok", (90, 30), 12, fill="grey")
    assert 0 <= search(plain(colour), label).score < THRESHOLD


def test_the_same_shape_in_another_colour_is_no_match(search):
    def lamp(colour):
        return cv2.circle(np.zeros((40, 40, 3), np.uint8), (20, 20), 14, colour, -1)

    assert search(np.hstack([lamp((0, 130, 0)), lamp((120, 0, 0))]), lamp((255, 0, 0))).score < THRESHOLD


@pytest.mark.parametrize("size", [(1, 1), (2, 1), (480, 200), (477, 200), (480, 197), (479, 199), (480, 2)])
def test_the_smallest_and_largest_templates(search, size):
    screen = scenery(2)
    assert search(screen, screen.crop((0, 0, *size))).score == 1


@pytest.mark.parametrize("size", [(481, 10), (10, 201), (600, 600)])
def test_a_template_larger_than_the_image_scores_nothing(search, size):
    assert search(plain(), plain(size=size)).score == 0


@pytest.mark.parametrize("mode", ["L", "P", "LA", "1"])
def test_other_png_kinds(tmp_path, mode):
    template = button("Play").convert(mode)
    template.save(tmp_path / "play.png")
    screen = scenery(3)
    screen.paste(template.convert("RGB"), (7, 9))
    assert best_match(np.asarray(screen), load_template(tmp_path / "play.png")).box == Box(7, 9, 160, 44)


def test_bad_files_are_refused_by_name(tmp_path):
    (tmp_path / "text.png").write_text("not a picture")
    scenery(0).save(tmp_path / "whole.png")
    (tmp_path / "cut.png").write_bytes((tmp_path / "whole.png").read_bytes()[:500])
    Image.new("RGBA", (8, 8)).save(tmp_path / "clear.png")
    for name in ("text.png", "cut.png", "clear.png", "missing.png"):
        with pytest.raises(InvalidInput, match=name):
            load_template(tmp_path / name)


def status_button(dot, size=(140, 44)):
    picture = plain((225, 225, 225), size)
    ImageDraw.Draw(picture).rectangle((0, 0, size[0] - 1, size[1] - 1), outline=(60, 60, 60), width=2)
    ImageDraw.Draw(picture).ellipse((14, 16, 25, 27), dot)
    write(picture, "Submit", (42, 10), 18, fill="black")
    return picture


@pytest.mark.parametrize("size", [(140, 44), (400, 150)])
@pytest.mark.parametrize(("wanted", "shown"), [("#009600", "#e61414"), ("grey", "red"), ("orange", "red")])
def test_a_small_part_in_another_colour_is_no_match(search, wanted, shown, size):
    screen = scenery(1)
    screen.paste(status_button(shown, size), (30, 20))
    assert search(screen, status_button(wanted, size)).score < THRESHOLD
    assert search(screen, status_button(shown, size)).score == 1


def test_other_scenery_in_the_corners_of_a_rounded_button_is_forgiven(search):
    def on(ground):
        picture = plain(ground, (160, 44))
        ImageDraw.Draw(picture).rounded_rectangle((0, 0, 159, 43), 7, "navy", "gold", 3)
        write(picture, "Play", (40, 12), 16, fill="gold")
        return picture

    assert search(on((150, 60, 60)), on((60, 110, 60))).score >= THRESHOLD


def icon(size=48):
    """Drawn anew at each size, as a toolkit draws a vector icon."""
    picture = plain((40, 40, 60), (384, 384))
    draw = ImageDraw.Draw(picture)
    draw.ellipse((30, 30, 354, 354), "gold", "white", 20)
    draw.polygon([(140, 100), (290, 192), (140, 284)], "darkred")
    return picture.resize((size, size), Image.Resampling.LANCZOS)


@pytest.fixture
def picture(tmp_path):
    def picture(template, *scales):
        template.save(tmp_path / "picture.png")
        return ScaledPicture(tmp_path / "picture.png", *scales)

    return picture


def test_every_copy_is_found_once_and_look_alikes_are_not(picture):
    screen, places = plain("black", (900, 600)), set()
    for n in range(72):
        place = n % 6 * 140, n // 6 * 44
        screen.paste(status_button("red" if n % 5 == 0 else "green"), place)
        places |= set() if n % 5 == 0 else {place}
    noisy = np.clip(screen + np.random.default_rng(0).integers(-3, 4, (600, 900, 3)), 0, 255).astype(np.uint8)
    found = [match.box[:2] for match in picture(status_button("green")).every(noisy, THRESHOLD)]
    assert sorted(found) == sorted(places)


@pytest.mark.parametrize("scale", [0.5, 1, 1.25, 1.5])
@pytest.mark.parametrize("way", ["drawn", "NEAREST", "BILINEAR"])
def test_a_picture_is_found_at_the_size_asked_for_or_within_a_range(picture, scale, way):
    side, screen = round(48 * scale), scenery(1)
    screen.paste(icon(side) if way == "drawn" else icon().resize((side, side), Image.Resampling[way]), (201, 63))
    for scales in ((scale, scale), (0.5, 2)):
        match = picture(icon(), *scales).best(np.asarray(screen))
        assert match.score >= THRESHOLD
        assert (match.scale, *match.box.centre) == pytest.approx((scale, 201 + side // 2, 63 + side // 2), rel=0.03)
    assert (picture(icon()).best(np.asarray(screen)).score >= THRESHOLD) == (scale == 1)


def test_a_range_finds_copies_of_different_sizes_and_no_other_picture(picture):
    screen = scenery(2)
    for x, side in ((10, 36), (100, 48), (200, 72), (300, 72)):
        screen.paste(icon(side), (x, 20))
    screen.paste(button("Quit").resize((240, 66), Image.Resampling.BICUBIC), (100, 120))
    found = picture(icon(), 0.5, 2).every(np.asarray(screen), THRESHOLD)
    assert sorted((match.box.x, match.box.w) for match in found) == [(10, 36), (100, 48), (200, 72), (300, 72)]
    assert picture(button("Quit"), 0.5, 2).best(np.asarray(screen)).score >= THRESHOLD
    assert picture(button("Play"), 0.5, 2).best(np.asarray(screen)).score < THRESHOLD
