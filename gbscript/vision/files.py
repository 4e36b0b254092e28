"""Opening picture files, however an editor has saved them."""

from __future__ import annotations

import io
import warnings
from pathlib import Path

import numpy as np
import PIL.Image
from PIL import ImageCms, ImageOps

from gbscript.errors import InvalidInput
from gbscript.geometry import Image
from gbscript.language.limits import PastLimit

PICTURE_SUFFIXES = (".png", ".jpg", ".jpeg", ".webp", ".bmp", ".gif", ".tif", ".tiff", ".tga")
PICTURE_PIXELS = 40_000_000
"""The most pixels in a picture file. An 8K screen has 33 million."""


def read_rgba(path: Path) -> Image:
    """Returns a file's picture upright, with 8 bits each of red, green, blue and alpha. Of an animation, the first."""
    too_large = PastLimit(f"the picture {path.name}", PICTURE_PIXELS, "pixels")
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # Pillow warns of sizes that are refused here, and of damaged EXIF tags
            with PIL.Image.open(path) as file:
                if file.width * file.height > PICTURE_PIXELS:
                    raise too_large
                ImageOps.exif_transpose(file, in_place=True)
                return _rgba(file)
    except PIL.Image.DecompressionBombError:
        raise too_large from None
    except PIL.UnidentifiedImageError:
        raise InvalidInput(f"cannot read {path.name} as a picture", "save it as a PNG file") from None
    except (OSError, SyntaxError, ValueError, ImageCms.PyCMSError) as error:
        raise InvalidInput(f"cannot read {path.name} as a picture: {error}") from None


def read_rgb(path: Path) -> Image:
    """Returns a file's picture as a screen would show it: a light drawing on black, and a dark one on white."""
    rgba = read_rgba(path)
    colours, alpha = rgba[..., :3], rgba[..., 3]
    if alpha.min() == 255 or alpha.max() == 0:  # some screenshot tools leave the fourth byte of each pixel at 0
        return np.ascontiguousarray(colours)
    ground = "black" if colours[alpha > alpha.max() // 2].mean() > 127 else "white"
    drawing = PIL.Image.fromarray(rgba)
    return np.asarray(PIL.Image.alpha_composite(PIL.Image.new("RGBA", drawing.size, ground), drawing).convert("RGB"))


def _rgba(picture: PIL.Image.Image) -> Image:
    if picture.mode.startswith(("I", "F")):  # deep grey, which Pillow's own conversion clips to white
        levels = np.asarray(picture)
        grey = np.clip(levels * np.float32(255 if picture.mode == "F" else 1 / 257) + 0.5, 0, 255).astype(np.uint8)
        alpha = np.where(levels == picture.info.get("transparency"), np.uint8(0), np.uint8(255))
        return np.dstack([grey, grey, grey, alpha])
    # Inks mean nothing without their profile. That of an RGB file is ignored, as games and X servers ignore it.
    if picture.mode == "CMYK" and (profile := picture.info.get("icc_profile")):
        inks, screen = ImageCms.ImageCmsProfile(io.BytesIO(profile)), ImageCms.createProfile("sRGB")
        picture = ImageCms.profileToProfile(picture, inks, screen, outputMode="RGB") or picture
    return np.asarray(picture.convert("RGBA"))
