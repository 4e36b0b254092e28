"""Prints each change that SDL's controller interface reports, as `INDEX NAME VALUE`."""

import pygame
from pygame._sdl2 import controller

BUTTONS = "a b x y back guide start leftstick rightstick leftshoulder rightshoulder dpup dpdown dpleft dpright"
AXES = "leftx lefty rightx righty lefttrigger righttrigger"

pygame.display.init()
pygame.joystick.init()
controller.init()
screen = pygame.display.set_mode((200, 100))
pads = [controller.Controller(index) for index in range(controller.get_count())]
print("pads", len(pads))
x, clock = 100.0, pygame.time.Clock()
while not pygame.event.peek(pygame.QUIT):
    for event in pygame.event.get(exclude=pygame.QUIT):
        if event.type in (pygame.CONTROLLERBUTTONDOWN, pygame.CONTROLLERBUTTONUP):
            print(event.instance_id, BUTTONS.split()[event.button], int(event.type == pygame.CONTROLLERBUTTONDOWN))
        elif event.type == pygame.CONTROLLERAXISMOTION:
            print(event.instance_id, AXES.split()[event.axis], event.value / 32767)
    x += sum(pad.get_axis(0) / 32767 for pad in pads)
    screen.fill("black")
    screen.fill("green", (x, 40, 10, 10))
    pygame.display.flip()
    clock.tick(60)
