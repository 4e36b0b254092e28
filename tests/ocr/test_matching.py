import re
from dataclasses import replace

import pytest

from gbscript.geometry import Box
from gbscript.vision.ocr import TextBox
from gbscript.vision.ocr.matching import Fit, find_hits, nearest, resembling


def screen(*lines, confidence=0.95, pitch=60):
    """Words as a fixed-width font lays them out."""
    return [
        TextBox(word[0], Box(10 * word.start(), pitch * row, 10 * len(word[0]), 14), confidence)
        for row, line in enumerate(lines)
        for word in re.finditer(r"\S+", line)
    ]


def found(words, wanted):
    hits = find_hits(words, wanted, forgiving=True)
    return hits[0].words.text if hits else None


@pytest.mark.parametrize(
    ("seen", "wanted", "matched"),
    [
        ("Press START to play", "start", "START"),
        ("背景音乐", "音乐", "背景音乐"),
        ("背景 音乐", "景音", "背景 音乐"),
        ("ゲームをはじめる", "はじめる", "ゲームをはじめる"),
        ("按Enter键", "Enter", "按Enter键"),
        ("Grade A+", "grade a+", "Grade A+"),
        ("Press 'A' now", "A", "'A'"),
        ("1-Player", "Player", "1-Player"),
        ("score (x2) now", "Score (x2)", "score (x2)"),
        ("player’s Team", "player's  team", "player’s Team"),
        ("Score 100.", "Score 100", "Score 100."),
        ("Score:100", "100", "Score:100"),
        ("Score100", "Score 100", "Score100"),
        ("Game Over", "Gameover", "Game Over"),
        ("Score" + 40 * " " + "310", re.compile(r"Score \d+"), "Score 310"),
        ("Lives      3", "Lives 3", "Lives 3"),
        ("Mission complete", "Mission complete!", "Mission complete"),
        ("Leve1 2", "Level 2", "Leve1 2"),
        ("AII", "All", "AII"),
        ("STRASSE", "Straße", "STRASSE"),
        ("Hi Score 0042 x", re.compile(r"Score \d+"), "Score 0042"),
        ("Time 1:30", "Time 1:30", "Time 1:30"),
        ("Time 1:30", re.compile(r"(\d+):(\d+)"), "1:30"),
        ("Score:-100", "-100", "Score:-100"),
        ("Gold -5", "Gold -", "Gold -5"),
        ("Gold: −120", re.compile("Gold: [-−]"), "Gold: −120"),
        ("Gold 100k", "100K", "100k"),
        ("Score 12 500", "Score 12 500", "Score 12 500"),
        ("Level 10 100000", "Level 10", "Level 10"),
        ("Lives      3      500", "Lives 3", "Lives 3"),
        ("Lv.5", "5", "Lv.5"),
        ("Name....10", "10", "Name....10"),
        ("Lives 3/5", "Lives 3", "Lives 3/5"),
        ("World 1-2", "2", "1-2"),
        ("Loaded 50%", "50", "50%"),
        ("1: Play", "1", "1:"),
        ("1:30 left, 45 coins", re.compile(r"\d+"), "45"),
    ],
)
def test_matches(seen, wanted, matched):
    assert found(screen(seen), wanted) == matched


@pytest.mark.parametrize("confidence", [0.4, 0.95])
@pytest.mark.parametrize(
    ("seen", "wanted"),
    [
        ("Score 700", "Score 100"),
        ("Score 1000", "Score 100"),
        ("Score 10", "Score 100"),
        ("Score 10 0", "Score 100"),
        ("Score 100,000", "Score 100"),
        ("Score -100", "Score 100"),
        ("Score l00", "Score 100"),
        ("Score", "Score 1"),
        ("2100", "100"),
        ("1,100", "100"),
        ("-5", "5"),
        ("Speed 1.5", "Speed 15"),
        ("Time 1:30", "Time 1"),
        ("Time 1:30", "30"),
        ("Timer 1:30", "Timer 130"),
        ("Record 1'30", "Record 1"),
        ("Score:-100", "100"),
        ("Score-100", "Score 100"),
        ("(−100)", "100"),
        ("Cash -$100", "$100"),
        ("100k", "100"),
        ("Money 1.5M", "Money 1.5"),
        ("Money 2bn", "Money 2"),
        ("1e6", "6"),
        ("Score 12 500", "Score 12"),
        ("Score 12 500", "500"),
        ("1 200 000", "1 200"),
        (".5", "5"),
        ("Speed .5", "Speed 5"),
        ("3-2", "-2"),
        ("Score 1\ufffd", "Score 1"),
        ("Score \ufffd 3", "Score 3"),
        ("Time 1:30", re.compile(r"Time \d+")),
        ("Score 1000", re.compile(r"Score 1\d\d")),
        ("Score 1,250", re.compile(r"Score (\d+)")),
        ("Score -100", re.compile(r"\b100\b")),
        ("Gold 100k", re.compile(r"\d+")),
        ("Player1 wins", "Player2 wins"),
        ("Grade A-", "Grade A+"),
        ("Grade A", "Grade A+"),
        ("Grade A+", "Grade A"),
        ("Press B", "Press A"),
        ("Price £5", "Price $5"),
        ("Bonus -5", "Bonus +5"),
        ("Loaded 50", "Loaded 50%"),
        ("You won't pass", "You won"),
        ("You lost", "You won"),
        ("Mission failed", "Mission complete"),
        ("go next", "one"),
        ("a", "<a>"),
        ("anything", " "),
        ("score 5", re.compile("Score")),
        ("anything", re.compile("x*")),
    ],
)
def test_never_matches(seen, wanted, confidence):
    assert found(screen(seen, confidence=confidence), wanted) is None


@pytest.mark.parametrize(
    ("seen", "wanted"),
    [
        ("Lever", "Level"),
        ("Fall", "Fail"),
        ("Warming", "Warning"),
        ("Collection", "Collectian"),
        ("Well play", "We'll play"),
        ("Lead game", "Load game"),
        ("Start the fighting", "Start the tighting"),
    ],
)
def test_a_confident_word_is_not_another_word(seen, wanted):
    assert found(screen(seen), wanted) is None


@pytest.mark.parametrize("wanted", ["Connected", re.compile("(?i)connected"), "Disconnect"])
def test_a_match_inside_a_word_counts_only_if_asked_for(wanted):
    assert find_hits(screen("Disconnected"), wanted, forgiving=True, whole=False)[0].fit == Fit.INSIDE_A_WORD
    assert find_hits(screen("Disconnected"), wanted, forgiving=True) == []
    assert found(screen("Disconnected", "(Connected)", "Disconnect"), wanted)


def test_a_regex_gives_the_groups_of_the_match_that_was_accepted():
    assert find_hits(screen("1:30/45"), re.compile(r"(\d+)"), forgiving=True)[0].match[1] == "45"


def test_a_doubtful_word_may_hold_a_wrong_letter():
    assert found(screen("Press Stort now", confidence=0.6), "Press Start") == "Press Stort"


def test_no_wrong_letter_is_forgiven_in_a_word_that_the_model_of_games_fonts_read():
    (word,) = screen("Stars", confidence=0.6)
    assert found([word], "Start") == "Stars"
    assert found([replace(word, other_readings=("Stars",))], "Start") is None


@pytest.mark.parametrize(
    ("seen", "other", "wanted", "matched"),
    [
        ("Gome", "Game", "New game", "New Game"),
        ("Gome", "Game", re.compile("New Game"), None),
        ("Games", "Game", "New game", None),
        ("Gome", "Game", "New gate", None),
    ],
)
def test_a_text_may_match_another_reading_of_a_whole_word(seen, other, wanted, matched):
    first, second = screen(f"New {seen}")
    assert found([first, replace(second, other_readings=(other,))], wanted) == matched


@pytest.mark.parametrize(
    ("lines", "row"),
    [
        (["Restart", "Start"], 1),
        (["Press Start to play", "Start"], 1),
        (["START", "Start"], 1),
        (["Start", "Start"], 0),
    ],
)
def test_the_closest_match_wins(lines, row):
    assert find_hits(screen(*lines), "Start", forgiving=True, whole=False)[0].words.box.y == 60 * row


def test_a_phrase_may_wrap_but_not_leap():
    lines = ("Collect all the", "crates to win")
    assert found(screen(*lines, pitch=18), "the crates") == "the crates"
    assert found(screen(*lines, pitch=60), "the crates") is None


@pytest.mark.parametrize(
    ("seen", "confidence", "chosen"),
    [("hammer other", 0.97, False), ("hammer other", 0.8, True), ("Local Game", 0.97, True), ("ame ove", 0.97, True)],
)
def test_a_closer_look_is_not_spent_on_other_words_that_are_beyond_doubt(seen, confidence, chosen):
    assert bool(resembling(screen(seen, confidence=confidence), "Game over")) == chosen


def test_nearest_puts_the_likeliest_line_first():
    assert nearest(screen("Options", "Score 700", "Quit"), "Score 100")[0].text == "Score 700"
