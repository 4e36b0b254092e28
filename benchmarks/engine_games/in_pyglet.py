"""Coins, in pyglet. The argument is the most frames a second, or 0 for no limit."""

import random
import sys

import pyglet
from pyglet.window import key

window, keys, batch = pyglet.window.Window(caption="Coins"), key.KeyStateHandler(), pyglet.graphics.Batch()
window.push_handlers(keys)
paddle = pyglet.shapes.Rectangle(270, 50, 100, 20, color=(0, 255, 0), batch=batch)
places = [(random.randrange(640), random.randrange(480)) for _ in range(12)]
coins = [pyglet.shapes.Circle(x, y, 8, color=(255, 215, 0), batch=batch) for x, y in places]


@window.event
def on_refresh(seconds):
    paddle.x += 200 * seconds * (keys[key.RIGHT] - keys[key.LEFT])
    for coin in coins:
        coin.y = (coin.y - 200 * seconds) % 480
    window.clear()
    batch.draw()


fps = int(sys.argv[1])
pyglet.app.run(1 / fps if fps else 0)
