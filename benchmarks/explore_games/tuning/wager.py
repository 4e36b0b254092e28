"""After a name has been typed, a bet of 0 divides by zero."""

from kit import BROKEN, GREY, box, play, text

hero, typed, answer = "", "", ""


def on_input(name):
    global hero, typed, answer
    if len(name) == 1:
        typed = (typed + name)[:12]
    elif name == "backspace":
        typed = typed[:-1]
    elif name == "return" and typed:
        if not hero:
            hero = typed
        elif typed.isdigit() and (BROKEN or int(typed)):
            answer = f"Odds {100 // int(typed)}"
        else:
            answer = "A number, please"
        typed = ""


def draw():
    text("How many coins?" if hero else "Name your hero", 150, 80)
    box(GREY, 140, 130, 200, 34)
    text(typed, 150, 138)
    text(answer, 150, 200)


play(draw, on_input)
