"""Picture files as editors save them."""

import struct
import zlib

import cv2
import numpy as np
import pytest
from PIL import Image

from gbscript.errors import InvalidInput
from gbscript.vision.files import read_rgb, read_rgba

GREYS = np.arange(24 * 10, dtype=np.uint8).reshape(10, 24)
COLOURS = np.dstack([GREYS, 255 - GREYS, GREYS // 2])


def far_from(path, wanted):
    return np.abs(read_rgb(path).astype(int) - wanted).max()


@pytest.mark.parametrize(
    ("name", "levels"),
    [("a.png", GREYS * np.uint16(257)), ("a.tif", GREYS * np.uint16(257)), ("a.tif", GREYS / np.float32(255))],
)
def test_deep_grey_keeps_its_shades(tmp_path, name, levels):
    Image.fromarray(levels).save(tmp_path / name)
    assert far_from(tmp_path / name, GREYS[..., None]) == 0


def test_deep_colour_and_a_transparent_deep_grey(tmp_path):
    cv2.imwrite(str(tmp_path / "colour.png"), COLOURS[..., ::-1] * np.uint16(257))
    assert far_from(tmp_path / "colour.png", COLOURS) == 0
    Image.fromarray(GREYS * np.uint16(257)).save(tmp_path / "grey.png", transparency=257)
    assert np.argwhere(read_rgba(tmp_path / "grey.png")[..., 3] == 0).tolist() == [[0, 1]]


@pytest.mark.parametrize("name", ["a.png", "a.jpg", "a.webp", "a.tif"])
def test_a_picture_is_turned_as_its_exif_says(tmp_path, name):
    exif = Image.Exif()
    exif[0x0112] = 6
    best = {"a.jpg": {"quality": 100, "subsampling": 0}, "a.webp": {"lossless": True}}.get(name, {})
    Image.fromarray(np.rot90(COLOURS)).save(tmp_path / name, exif=exif, **best)
    assert far_from(tmp_path / name, COLOURS) <= 4


@pytest.mark.parametrize(
    ("name", "mode"), [("a.tif", "CMYK"), ("a.png", "P"), ("a.gif", "P"), ("a.bmp", "RGB"), ("a.tga", "RGBA")]
)
def test_other_modes_and_formats(tmp_path, name, mode):
    Image.fromarray(COLOURS).convert(mode, palette=Image.Palette.ADAPTIVE).save(tmp_path / name)
    assert far_from(tmp_path / name, COLOURS) == 0


@pytest.mark.parametrize(("ink", "ground"), [(0, 255), (255, 0)])
def test_a_drawing_on_a_transparent_ground_stays_visible(tmp_path, ink, ground):
    Image.fromarray(np.array([[[ink] * 3 + [255], [ink] * 3 + [0]]], np.uint8)).save(tmp_path / "a.png")
    assert read_rgb(tmp_path / "a.png").tolist() == [[[ink] * 3, [ground] * 3]]


@pytest.mark.parametrize("side", [7000, 13_000, 60_000])
def test_a_huge_picture_is_refused_by_its_header(tmp_path, side, recwarn):
    Image.new("RGB", (1, 1)).save(tmp_path / "huge.png")
    png = (tmp_path / "huge.png").read_bytes()
    header = b"IHDR" + struct.pack(">II", side, side) + png[24:29]
    (tmp_path / "huge.png").write_bytes(png[:12] + header + struct.pack(">I", zlib.crc32(header)) + png[33:])
    with pytest.raises(InvalidInput, match=r"huge\.png is past the limit of 40,000,000 pixels"):
        read_rgba(tmp_path / "huge.png")
    assert not recwarn
