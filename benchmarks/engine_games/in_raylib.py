"""Coins, in raylib. The argument is the most frames a second, or 0 for no limit."""

import sys

import pyray as ray

ray.init_window(800, 450, "Coins")
ray.set_target_fps(int(sys.argv[1]))
paddle, coins = 320.0, [[ray.get_random_value(0, 640), ray.get_random_value(0, 480)] for _ in range(12)]
while not ray.window_should_close():
    step = 200 * ray.get_frame_time()
    paddle += step * (ray.is_key_down(ray.KEY_RIGHT) - ray.is_key_down(ray.KEY_LEFT))
    ray.begin_drawing()
    ray.clear_background(ray.BLACK)
    ray.draw_rectangle(int(paddle) - 50, 410, 100, 20, ray.GREEN)
    for coin in coins:
        coin[1] = (coin[1] + step) % 480
        ray.draw_circle_v(coin, 8, ray.GOLD)
    ray.end_drawing()
