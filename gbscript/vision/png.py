"""Encoding pictures as PNG."""

from __future__ import annotations

from gbscript.geometry import Image

QUICK = 1
"""The level of compression for pictures that gbscript makes for itself."""


def encode_png(pixels: Image, compression: int = QUICK) -> bytes:
    """Returns a grey, RGB or RGBA picture as a PNG file."""
    import cv2

    if pixels.ndim == 3:
        pixels = cv2.cvtColor(pixels, cv2.COLOR_RGBA2BGRA if pixels.shape[2] == 4 else cv2.COLOR_RGB2BGR).view("uint8")
    # With no level, OpenCV tries one row filter in place of five, which halves the time. On the flat colours of games,
    # zlib's usual strategy is quicker than OpenCV's run lengths, and half the size.
    level = () if compression == QUICK else (cv2.IMWRITE_PNG_COMPRESSION, compression)
    _, png = cv2.imencode(".png", pixels, (*level, cv2.IMWRITE_PNG_STRATEGY, cv2.IMWRITE_PNG_STRATEGY_DEFAULT))
    return png.tobytes()
