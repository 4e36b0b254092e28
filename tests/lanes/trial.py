"""Calibrating a drawn game as the step does, and marking the answer."""

from gbscript.vision.lanes import NotSure, find_playfield

TOLERANCE = 2
MOST_FRAMES = 12


def attempt(game, count=None, most_frames=MOST_FRAMES, find=find_playfield):
    """Offer one more frame until there is an answer: "right", "wrong" or "refused", the frames used, and why."""
    frames = []
    for index in range(most_frames):
        frames.append(game.frame(index))
        try:
            found = find(frames, count)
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
        return "right" if right else "wrong", len(frames), told
    return "refused", len(frames), reason
