"""Gives a private display a refresh rate, which programs ask RandR for."""

from __future__ import annotations

import struct

from Xlib.protocol import rq

from gbscript.x11.connection import Connection, ExtensionRequest, server_alive

_QUERY_VERSION, _GET_RESOURCES, _CREATE_MODE, _ADD_OUTPUT_MODE, _SET_CRTC_CONFIG = 0, 8, 16, 18, 21
_LARGEST_CLOCK = 2**32 - 1
_UPRIGHT = 1


class _RequestWithoutReply(rq.Request):  # type: ignore[misc]
    _request = rq.Struct(rq.Card8("opcode"), rq.Card8("minor"), rq.RequestLength(), rq.Binary("body"))


@server_alive()
def set_refresh_rate(connection: Connection, fps: int) -> None:
    """Replaces the screen's mode, whose rate is 0, by one of the same size."""
    if (opcode := connection.opcode("RANDR")) is None:
        return

    def ask(minor: int, layout: str, *values: int | bytes) -> bytes:
        body = struct.pack(f"={layout}", *values)
        return bytes(ExtensionRequest(display=connection, opcode=opcode, minor=minor, body=body).body)

    root, width, height = connection.root.id, connection.screen.width_in_pixels, connection.screen.height_in_pixels
    ask(_QUERY_VERSION, "II", 1, 2)
    resources = ask(_GET_RESOURCES, "I", root)
    configured_at, crtcs, crtc = struct.unpack_from("=4xIH14xI", resources)
    (output,) = struct.unpack_from("=I", resources, 24 + 4 * crtcs)
    # The rate is the pixel clock divided by the totals of columns and of lines.
    lines, name = min(height, _LARGEST_CLOCK // (width * fps)), f"{width}x{height}_{fps}".encode()
    timings = (width * lines * fps, width, width, width, 0, lines, lines, lines)
    created = ask(_CREATE_MODE, f"I4xHHI7HH4x{len(name)}s", root, width, height, *timings, len(name), name)
    (mode,) = struct.unpack_from("=I", created)
    body = struct.pack("=II", output, mode)
    _RequestWithoutReply(display=connection, opcode=opcode, minor=_ADD_OUTPUT_MODE, body=body)
    ask(_SET_CRTC_CONFIG, "I4xI4xIH2xI", crtc, configured_at, mode, _UPRIGHT, output)
