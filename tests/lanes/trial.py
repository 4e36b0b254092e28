"""Calibrating and playing a drawn game as the steps do, and marking the result."""

from gbscript.lanes.calibration import LaneFinder, NotSure
from gbscript.lanes.notes.reader import NoteReader

TOLERANCE = 2
MOST_FRAMES = 40


def count_for(game, seed):
    """Every other game is told its number of lanes, and so is one whose picture cannot show it."""
    return len(game.centres) if seed % 2 or getattr(game, "needs_count", False) else None


def attempt(game, count=None):
    """Offer one more frame until there is an answer: "right", "wrong" or "refused", the frames used, and why."""
    calibration = LaneFinder(count)
    for index in range(MOST_FRAMES):
        try:
            found = calibration.offer(game.frame(index))
        except NotSure as doubt:
            reason = doubt.message
            continue
        centres = [lane.x for lane in found.lanes]
        right = (
            len(centres) == len(game.centres)
            and all(abs(a - b) <= TOLERANCE for a, b in zip(centres, game.centres, strict=True))
            and abs(found.judge_y - game.judge_y) <= TOLERANCE
            and found.upward == game.upward
        )
        told = f"found {centres} at {found.judge_y}, drawn {game.centres} at {game.judge_y}"
        return "right" if right else "wrong", index + 1, told
    return "refused", MOST_FRAMES, reason


def play(game):
    """Calibrates an `OddGame` and plays it in simulated time. Returns the last doubt if no lanes were found."""
    finder, reader, presses, doubt = LaneFinder(len(game.keys)), None, [], None
    for frame in range(game.frames):
        now = frame / game.fps
        for press in [press for press in presses if press.time <= now]:
            presses.remove(press)
            game.press(press.lane, frame)
        if frame % max(1, game.fps // 30):
            continue
        if reader:
            reader.see(game.picture(frame), now)
            presses += [stroke for stroke in reader.strokes(now + 0.005) if stroke.down]
            continue
        try:
            reader, doubt = NoteReader(finder.offer(game.picture(frame))), None
            game.calibrated_at = now
        except NotSure as refusal:
            doubt = refusal.message
    return doubt
