import cv2
import numpy as np
import pytest

from gbscript.explore import screens
from gbscript.explore.odometer import Odometer
from gbscript.explore.screen_map import ScreenMap

FLAKES = np.random.default_rng(1).uniform([0, 0, 40], [480, 360, 120], (60, 3))


def frame(label, seconds=None):
    """A label, and after so many seconds a clock, snow and a scrolling ground."""
    pixels = np.full((360, 480, 3), 25, np.uint8)
    cv2.putText(pixels, label, (190, 170), cv2.FONT_HERSHEY_SIMPLEX, 0.6, (240, 240, 240), 2)
    if seconds is not None:
        clock = f"{int(seconds // 60):02}:{int(seconds % 60):02}"
        cv2.putText(pixels, clock, (410, 24), cv2.FONT_HERSHEY_SIMPLEX, 0.6, (240, 240, 240), 2)
        for x, y, speed in FLAKES:
            cv2.circle(pixels, (int(x), int((y + speed * seconds) % 360)), 2, (255, 255, 255), -1)
        for column in range(int(seconds * 2), int(seconds * 2) + 13):
            left = int(column * 40 - seconds * 80)
            cv2.rectangle(
                pixels, (left, 345 - column * 7919 % 31), (left + 40, 360), (40 + column * 53 % 90, 110, 50), -1
            )
    return pixels


def seen(label, seconds):
    return screens.screen_of(screens.reduced(frame(label, seconds - 0.1)), screens.reduced(frame(label, seconds)))


def studied(label):
    return screens.at_rest([seen(label, 1 + beat / 5) for beat in range(12)])


def test_a_clock_snow_and_a_scrolling_ground_make_hardly_any_screens():
    screen_map = ScreenMap()
    screen_map.add(studied("Room 3"), [])
    assert sum(not screen_map.alike(seen("Room 3", seconds)) for seconds in np.arange(4, 200, 1.7)) <= 3


def test_one_digit_makes_a_screen_in_the_same_weather():
    screen_map = ScreenMap()
    screen_map.add(studied("Room 3"), [])
    assert (
        sum(bool(screen_map.alike(seen("Room 4", seconds))) for seconds in np.arange(4, 100, 1.7)) <= 8
    )  # under a flake
    assert screen_map.scene_of(seen("Room 4", 9)) == 0


def test_a_masked_change_is_no_news():
    for mask, alike in ([], []), ([(180, 140, 120, 40)], [0]):
        three, four = (screens.screen_of(*[screens.reduced(frame(label), mask)] * 2) for label in ("Room 3", "Room 4"))
        assert screens.alike(three[None], four) == alike


def test_clicks_are_aimed_at_words_and_outlines():
    pixels = frame("Start")
    cv2.rectangle(pixels, (40, 280), (120, 320), (70, 80, 100), -1)
    (box_x, box_y), (word_x, word_y) = screens.click_targets(pixels)
    assert abs(box_x - 80) + abs(box_y - 300) < 8
    assert 190 < word_x < 240
    assert 155 < word_y < 172


def test_the_view_is_followed_along_a_level_and_back_to_its_start():
    def view(x):
        pixels = np.full((360, 480, 3), 20, np.uint8)
        for tree in range(16):
            cv2.rectangle(
                pixels, (130 * tree - x, 120 + tree * 53 % 110), (130 * tree - x + 50, 300), (30, 150, 60), -1
            )
        return pixels

    odometer = Odometer()
    scores = [odometer.follow(screens.reduced(view(x))) for x in (*range(0, 529, 48), 0, 48)]
    assert scores[-3:] == [pytest.approx(1.1, abs=0.05), 0, 0]


def test_a_far_place_with_the_starts_ground_is_not_the_start():
    ground = np.kron(np.random.default_rng(0).integers(60, 200, (30, 40)), np.ones((6, 6)))

    def view(x):
        sky = np.tile(130 + 100 * np.sin((x + np.arange(480)) / 170), (180, 1))
        return np.dstack([np.vstack([sky, np.tile(np.roll(ground, -x, axis=1), 2)])] * 3).astype(np.uint8)

    odometer = Odometer()
    scores = [odometer.follow(screens.reduced(view(x))) for x in range(0, 721, 40)]
    assert scores == sorted(scores)
    assert scores[-1] == pytest.approx(1.5, abs=0.1)
