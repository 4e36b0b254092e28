"""Captures give the screen's pixels, whether or not the server can share memory with gbscript."""

import contextlib
import os
import socket

import numpy as np
import pytest
from Xlib import X

from gbscript.geometry import Box
from gbscript.x11 import server
from gbscript.x11.desktop import Desktop
from tests.support.harness import own_display


@pytest.mark.parametrize("lack", [None, "no extension", "a relay that drops file descriptors"])
def test_a_capture_holds_the_pixels_and_outlives_the_next_capture(tmp_path, monkeypatch, lack):
    monkeypatch.delattr(os, "memfd_create", raising=False)  # as in the Pythons of conda-forge
    if lack == "no extension":
        command = server._xvfb
        monkeypatch.setattr(server, "_xvfb", lambda size: [*command(size), "-extension", "MIT-SHM"])
    elif lack:
        monkeypatch.setattr(socket, "send_fds", lambda channel, buffers, files: channel.sendmsg(buffers))
    with own_display(tmp_path) as (address, _), contextlib.closing(Desktop(address, private=True)) as desktop:
        assert bool(desktop.grabber._shared) == (lack is None)
        root = desktop.connection.root
        root.create_window(101, 50, 33, 20, 0, X.CopyFromParent, background_pixel=0xC08040).map()
        desktop.connection.focus()
        whole, part = desktop.capture(), desktop.capture(Box(100, 49, 3, 2))
    expected = np.zeros((600, 800, 3), np.uint8)
    expected[50:70, 101:134] = 0xC0, 0x80, 0x40
    assert np.array_equal(whole.pixels, expected)
    assert np.array_equal(part.pixels, expected[49:51, 100:103])
