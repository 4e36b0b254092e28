"""Prints each change that raylib, and so GLFW, reports, as `INDEX NAME VALUE`."""

import pyray as ray

BUTTONS = "- dpup dpright dpdown dpleft y b a x leftshoulder - rightshoulder - back guide start leftstick rightstick"
AXES = "leftx lefty rightx righty lefttrigger righttrigger"


def controls(index):
    for number, name in enumerate(BUTTONS.split()):
        if name != "-":
            yield name, int(ray.is_gamepad_button_down(index, number))
    for number, name in enumerate(AXES.split()):
        value = ray.get_gamepad_axis_movement(index, number)
        yield name, (value + 1) / 2 if name.endswith("trigger") else value


ray.init_window(200, 100, "Pads")
ray.set_target_fps(60)
known = {}
while not ray.window_should_close():
    ray.begin_drawing()
    ray.end_drawing()
    pads = list(filter(ray.is_gamepad_available, range(4)))
    if not known:
        print("pads", len(pads))
    for index in pads:
        for name, value in controls(index):
            if value != known.get((index, name), 0):
                print(index, name, value)
            known[index, name] = value
