"""A small window for the script of `gbscript init` to drive: a button, and then a name to type."""

import pygame

_BUTTON = pygame.Rect(160, 150, 160, 56)


def main() -> None:
    pygame.display.init()
    pygame.font.init()
    pygame.display.set_caption("Practice")
    screen, font = pygame.display.set_mode((480, 270)), pygame.font.Font(None, 40)
    name: str | None = None
    heading = "Practice window"
    while (event := pygame.event.wait()).type != pygame.QUIT:
        if name is None:
            if event.type == pygame.MOUSEBUTTONUP and _BUTTON.collidepoint(event.pos):
                name, heading = "", "Type your name"
        elif event.type == pygame.TEXTINPUT:
            name += event.text
        elif event.type == pygame.KEYDOWN and event.key == pygame.K_RETURN:
            print(f"greeted {name}", flush=True)  # noqa: T201
            name, heading = None, f"Hello, {name}"
        screen.fill("#1d2433")
        pygame.draw.rect(screen, "#2f6fde" if name is None else "#1d2433", _BUTTON, border_radius=8)
        for text, centre in ((heading, (240, 80)), ("Start" if name is None else f"{name}_", _BUTTON.center)):
            line = font.render(text, True, "white")
            screen.blit(line, line.get_rect(center=centre))
        pygame.display.flip()


if __name__ == "__main__":
    main()
