"""The key lies far from the door, and the door leads to a level that does not exist."""

from kit import BROKEN, GOLD, GREEN, GREY, box, play, text

PLAN = ["#########", "#D..#..K#", "###.#.#.#", "#.....#.#", "#########"]
STEPS = {"left": (-1, 0), "right": (1, 0), "up": (0, -1), "down": (0, 1)}
LEVELS = {} if BROKEN else {"vault": (1, 3)}
place, has_key = (1, 3), False


def on_input(name):
    global place, has_key
    dx, dy = STEPS.get(name, (0, 0))
    ahead = PLAN[place[1] + dy][place[0] + dx]
    if ahead == "D" and has_key:
        place, has_key = LEVELS["vault"], False
    elif ahead in ".K":
        place, has_key = (place[0] + dx, place[1] + dy), has_key or ahead == "K"


def draw():
    colours = {"#": GREY, "D": (150, 90, 40)} | ({} if has_key else {"K": GOLD})
    for y, row in enumerate(PLAN):
        for x, tile in enumerate(row):
            if tile in colours:
                box(colours[tile], 60 + 40 * x, 80 + 40 * y, 40, 40)
    box(GREEN, 68 + 40 * place[0], 88 + 40 * place[1], 24, 24)
    text("Key" if has_key else "", 20, 20, GOLD)


play(draw, on_input)
