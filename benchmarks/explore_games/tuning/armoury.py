"""Dragging the apple onto the hero looks up an attack that it does not have."""

from kit import BROKEN, GOLD, GREY, box, play, pygame, text

ATTACKS = {"Sword": 5, "Helm": 1, "Bow": 3}
slots = [pygame.Rect(30 + 90 * index, 40, 75, 75) for index in range(5)] + [pygame.Rect(190, 220, 100, 100)]
items, attack, dragged, was_down = ["Sword", "Helm", "Apple", "Bow", "", ""], 0, None, False


def draw():
    global attack, dragged, was_down
    point, is_down = pygame.mouse.get_pos(), pygame.mouse.get_pressed()[0]
    under = next((index for index, slot in enumerate(slots) if slot.collidepoint(point)), None)
    if is_down and not was_down and under is not None and items[under]:
        dragged = under
    elif not is_down and dragged is not None:
        if under is not None:
            items[under], items[dragged] = items[dragged], items[under]
            attack = ATTACKS[items[-1]] if items[-1] and BROKEN else ATTACKS.get(items[-1], 0)
        dragged = None
    was_down = is_down
    for index, (slot, item) in enumerate(zip(slots, items, strict=True)):
        box(GREY, *slot)
        text(item * (index != dragged), slot.x + 8, slot.y + 28)
    text(f"Attack {attack}", 320, 260)
    if dragged is not None:
        text(items[dragged], *point, GOLD)


play(draw, lambda name: None)
