"""`find_playfield` against drawn games whose lanes and line are known."""

import contextlib
from collections import Counter

import numpy as np
import pytest
from PIL import Image

from gbscript.errors import StepFailure
from gbscript.lanes.calibration import LaneFinder, NotSure, find_playfield
from tests.lanes.impostors import impostor
from tests.lanes.lanefall import Lanefall
from tests.lanes.layouts import Layout
from tests.lanes.oddities import Odd
from tests.lanes.sketches import Plain, sketch
from tests.lanes.trial import attempt, count_for
from tests.support.harness import ROOT


def tally(make, seeds):
    """Verdicts over the seeds, of which every other one is told the number of lanes."""
    verdicts = Counter()
    for seed in seeds:
        game = make(seed)
        verdict, _, why = attempt(game, count_for(game, seed))
        assert verdict != "wrong", f"seed {seed}: {why}"
        verdicts[verdict] += 1
    return verdicts


def ruled(width=320, separators=(80, 160, 240), lines=(400,), span=None):
    picture = np.full((480, width, 3), 20, np.uint8)
    picture[:, list(separators)] = 50
    for y in lines:
        picture[y - 1 : y + 1, slice(*span or (0, width))] = 220
    return picture


def centres(playfield):
    return [lane.x for lane in playfield.lanes]


def test_seeded_layouts_are_read_or_refused_but_never_misread():
    assert tally(Layout, range(60))["right"] >= 59


def test_every_rendering_of_the_plain_game_is_read():
    assert tally(Plain, range(50))["right"] == 50


@pytest.mark.parametrize(
    ("make", "seed"),
    [
        pytest.param(Layout, 500_039, id="the rims of box receptors"),
        pytest.param(Layout, 500_047, id="two lanes of one width by chance"),
        pytest.param(Lanefall, 400_130, id="the pieces of a thick line"),
        pytest.param(Lanefall, 600_156, id="a word level with the receptors"),
        pytest.param(Plain, 400_246, id="a label off its lane's middle"),
        pytest.param(Plain, 400_254, id="the ghosts of passing notes"),
        pytest.param(Odd, 400_045, id="a chord that hides a zone's edge"),
        pytest.param(Odd, 600_231, id="the sides of long notes"),
        pytest.param(sketch, 500_046, id="an outer lane with no note yet"),
        pytest.param(sketch, 600_142, id="a line that overhangs"),
    ],
)
def test_what_misleads_a_first_look(make, seed):
    assert tally(make, [seed]) == {"right": 1}


def test_the_words_of_a_status_bar_are_not_receptors():
    assert attempt(Layout(700_070))[0] != "wrong"


def test_margins_as_wide_as_lanes_are_refused_without_a_count():
    verdict, _, why = attempt(sketch(500_230))
    assert (verdict, why) == ("refused", "lanes lie at x=150, 250, 350, 450, but there may be more at x=50, 550")
    assert attempt(sketch(500_230), 4)[0] == "right"


@pytest.mark.parametrize(("top", "patient", "frames"), [(20, True, 3), (300, True, 12), (300, False, 3)])
def test_a_patient_finder_waits_only_while_notes_are_near_the_line(top, patient, frames):
    finder, answered = LaneFinder(4, patient), []
    for index in range(12):
        frame = ruled()
        frame[top + 7 * index :][:6, 88:152] = (250, 90, 90)
        with contextlib.suppress(NotSure):
            answered.append((index + 1, centres(finder.offer(frame))))
    assert answered[0] == (frames, [39.5, 120, 200, 280])


@pytest.mark.long
def test_the_example_game_in_every_skin():
    assert tally(Lanefall, range(30))["right"] >= 29


@pytest.mark.long
def test_games_in_other_styles():
    assert tally(sketch, range(48))["right"] >= 45


def test_shapes_beside_the_middles_of_drawn_lanes_are_not_receptors():
    assert tally(Plain, [200_058, 200_082, 200_098, 200_100])["right"] == 4


def test_zones_bands_spare_columns_and_overlapping_notes():
    assert tally(Odd, [*range(30), 99, 121, 238, 354, 387])["right"] >= 34


@pytest.mark.parametrize("seed", [*range(40), 800_043, 800_066])
def test_a_picture_without_a_playfield_is_refused(seed):
    with pytest.raises(NotSure):
        find_playfield(impostor(seed))


@pytest.mark.parametrize(
    ("screen", "reason"),
    [
        ("tests/ocr/screens/xcalc.png", "like a keypad"),
        ("benchmarks/ocr_screens/tuning/multiplayer.webp", "neither a judgment line"),
    ],
)
def test_the_columns_of_other_programs_are_not_lanes(screen, reason):
    with pytest.raises(NotSure, match=reason):
        find_playfield([np.asarray(Image.open(ROOT / screen).convert("RGB"))] * 3)


def test_two_broad_lanes_are_taken_once_their_number_is_given():
    assert centres(find_playfield([ruled(800, [400])], 2)) == [199.5, 600]


def test_positions_are_pixel_indices():
    found = find_playfield([ruled()])
    assert centres(found) == [39.5, 120, 200, 280]
    assert (found.judge_y, found.top, found.bottom, found.upward) == (399.5, 0, 480, False)


def test_a_line_near_the_top_means_that_notes_rise():
    found = find_playfield([ruled()[::-1]])
    assert (found.judge_y, found.upward) == (79.5, True)


@pytest.mark.parametrize("count", [2, 3, 5, 6])
def test_a_wrong_count_is_refused_with_what_was_seen(count):
    with pytest.raises(StepFailure, match=f"expected {count} lanes, but the picture shows 4, at x=40, 120"):
        find_playfield([ruled()], count)


@pytest.mark.parametrize("count", [2, 3, 8, 10])
def test_unusual_numbers_of_lanes(count):
    edges = range(100, 101 + 50 * count, 50)
    picture = ruled(800, edges, span=(edges[0], edges[-1]))
    assert centres(find_playfield([picture])) == [x + 25 for x in edges[:-1]]


def test_blank_frames_and_frames_of_an_earlier_size_are_passed_over():
    blank = np.zeros((480, 320, 3), np.uint8)
    assert find_playfield([ruled(400), blank, blank, ruled()]) == find_playfield([ruled()])


@pytest.mark.parametrize(
    ("frames", "reason"),
    [
        ([], "blank"),
        ([np.zeros((480, 320, 3), np.uint8)], "blank"),
        ([ruled()[390:410]], "only 320x20"),
        ([ruled(lines=())], "neither a judgment line nor"),
        ([ruled(separators=())], "no lanes are drawn"),
    ],
)
def test_a_refusal_says_what_is_missing(frames, reason):
    with pytest.raises(NotSure, match=reason):
        find_playfield(frames)


def test_of_two_like_lines_the_one_that_stands_still_is_taken():
    frames = [ruled(lines=(y, 400)) for y in (60, 75)]
    with pytest.raises(NotSure, match="could be at y=60 or at y=400"):
        find_playfield(frames[:1])
    assert find_playfield(frames).judge_y == 399.5


def test_a_reading_that_the_next_frame_does_not_bear_out_is_not_given():
    calibration = LaneFinder()
    for y in (340, 370, 400):
        with pytest.raises(NotSure, match=r"only one frame|but no other did|neither"):
            calibration.offer(ruled(lines=(y,)))
    with pytest.raises(NotSure):
        calibration.offer(ruled(400, (100, 200, 300)))
    assert calibration.offer(ruled(400, (100, 200, 300))).judge_y == 399.5


def test_two_readings_that_disagree_are_not_an_answer():
    calibration = LaneFinder()
    for left, doubt in ((100, "only one frame has been seen"), (130, "at y=400, but no other did")):
        edges = range(left, left + 201, 50)
        with pytest.raises(NotSure, match=doubt):
            calibration.offer(ruled(800, edges, span=(edges[0], edges[-1])))


def test_lanes_that_are_not_drawn_are_found_from_moving_notes():
    frames = [ruled(separators=()) for _ in range(3)]
    for index, frame in enumerate(frames):
        for lane, y in ((0, 40), (1, 130), (3, 200)):
            frame[y + 12 * index :][:16, 80 * lane + 8 : 80 * lane + 72] = (250, 90, 90)
    with pytest.raises(NotSure):
        find_playfield([frames[0]] * 3)
    assert centres(find_playfield(frames)) == [39.5, 119.5, 199.5, 279.5]


def test_noise_of_any_size_is_refused():
    rng = np.random.default_rng(1)
    for height, width in rng.integers(1, 300, (20, 2)):
        with pytest.raises(NotSure):
            find_playfield(list(rng.integers(0, 256, (3, height, width, 3), np.uint8)))
