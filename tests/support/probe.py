"""A bare X window that prints each input event it gets as a line of JSON, with its arrival time."""

import argparse
import json
import os
import time

from Xlib import X, Xutil, display

ACTIONS = {
    X.KeyPress: "key_down",
    X.KeyRelease: "key_up",
    X.ButtonPress: "button_down",
    X.ButtonRelease: "button_up",
    X.MotionNotify: "move",
}


def open_window(screen, options):
    x, y, w, h = options.box
    mask = X.KeyPressMask | X.KeyReleaseMask | X.ButtonPressMask | X.ButtonReleaseMask | X.PointerMotionMask
    window = screen.screen().root.create_window(
        x, y, w, h, 0, X.CopyFromParent, background_pixel=options.colour, event_mask=mask | X.StructureNotifyMask
    )
    window.change_property(screen.get_atom("_NET_WM_NAME"), screen.get_atom("UTF8_STRING"), 8, options.title.encode())
    window.set_wm_normal_hints(flags=Xutil.USPosition)
    window.map()
    return window


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("title", nargs="?", default="Probe")
    parser.add_argument("--box", type=int, nargs=4, default=[50, 60, 300, 200])
    parser.add_argument("--colour", type=lambda text: int(text, 16), default=0x2060C0)
    parser.add_argument("--quit-on", help="a key at which it exits")
    parser.add_argument("--code", type=int, default=0, help="its exit status then")
    parser.add_argument("--reopen-on", help="a key at which it replaces its window")
    options = parser.parse_args()
    screen = display.Display("unix/" + os.environ["DISPLAY"])
    screen.change_keyboard_control(auto_repeat_mode=X.AutoRepeatModeOff)
    window = open_window(screen, options)
    while True:
        event = screen.next_event()
        now = time.monotonic()
        if event.type == X.MappingNotify:
            screen.refresh_keyboard_mapping(event)
        if event.type == X.MapNotify:
            print(json.dumps({"action": "mapped", "window": window.id}), flush=True)
        if event.type not in ACTIONS:
            continue
        line = {"action": ACTIONS[event.type], "time": now, "state": event.state, "detail": event.detail}
        if event.type in (X.KeyPress, X.KeyRelease):
            keysym = screen.keycode_to_keysym(event.detail, 0)
            line["key"] = chr(keysym) if 0x20 < keysym < 0x7F else hex(keysym)
        else:
            line.update(x=event.event_x, y=event.event_y)
        print(json.dumps(line), flush=True)
        if event.type == X.KeyPress and line["key"] == options.quit_on:
            window.destroy()
            screen.sync()
            raise SystemExit(options.code)
        if event.type == X.KeyPress and line["key"] == options.reopen_on:
            window.destroy()
            window = open_window(screen, options)


if __name__ == "__main__":
    main()
