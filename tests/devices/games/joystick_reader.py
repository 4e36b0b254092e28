"""Finds pads as a game that links libudev does, and prints what the joystick interface reports of the first."""

import ctypes
import fcntl
import os
import signal
import struct

udev = ctypes.CDLL("libudev.so.1")


def call(name, *arguments, gives=ctypes.c_void_p):
    function = getattr(udev, f"udev_{name}")
    function.restype = gives
    return function(*(ctypes.c_void_p(item) if isinstance(item, int) else item for item in arguments))


context = call("new")
search = call("enumerate_new", context)
call("enumerate_add_match_subsystem", search, b"input")
call("enumerate_add_match_property", search, b"ID_INPUT_JOYSTICK", b"1")
call("enumerate_scan_devices", search)
entry = call("enumerate_get_list_entry", search)
while entry:
    device = call("device_new_from_syspath", context, call("list_entry_get_name", entry))
    print("udev", call("device_get_devnode", device, gives=ctypes.c_char_p).decode())
    entry = call("list_entry_get_next", entry)
print("folder", *sorted(os.listdir("/dev/input")))

signal.signal(signal.SIGTERM, lambda *_: os.set_blocking(pad, False))  # what is still to be read is printed
pad = os.open("/dev/input/js0", os.O_RDONLY)
print("name", fcntl.ioctl(pad, 0x80406A13, bytes(64)).rstrip(b"\0").decode())
with open(pad, "rb", buffering=0) as events:
    while event := events.read(8):
        _, value, kind, number = struct.unpack("IhBB", event)
        print("first" if kind & 0x80 else "then", "button" if kind & 1 else "axis", number, value)
