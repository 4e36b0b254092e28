"""Fetches what the model learns from: Google Fonts as Fontsource packs them for npm, and Debian's fonts and words."""

from __future__ import annotations

import json
import re
import subprocess
import tarfile
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

CATALOGUE = "google-font-metadata@6.0.8"
ONE_FAMILY_IN = {"display": 1, "monospace": 1, "sans-serif": 2, "handwriting": 3, "serif": 4}
"""Games mostly use display fonts, so all of those are taken, and only a part of the others."""

LARGE_SCRIPTS = {"japanese", "korean", "chinese-simplified", "chinese-traditional", "chinese-hongkong", "emoji"}
"""Families that cover these scripts take tens of megabytes each."""

DEBIAN_PACKAGES = (
    *("fonts-aenigma", "fonts-dejavu-core", "fonts-dustin", "fonts-freefont-ttf", "fonts-liberation2", "fonts-spleen"),
    *("xfonts-100dpi", "xfonts-75dpi", "xfonts-base", "xfonts-jmk", "xfonts-terminus"),
    *("tesseract-ocr-eng", "wamerican-small"),
)

_OTHER_ENCODING = re.compile("iso-?8859|koi8|cp12|ibm|paratype|jis", re.IGNORECASE)
"""Bitmap fonts come again in each of these, beside the Unicode one."""

_WANTED_FILE = re.compile(r"-latin-(400|700)-normal\.woff$")


class Sources(NamedTuple):
    english_model: Path
    fonts: list[Path]
    words: list[str]


def download(folder: Path) -> Sources:
    """Fetches into `folder` what is not there yet. Nothing is installed."""
    google, debian = folder / "google", folder / "debian"
    _download_google_fonts(google)
    if not debian.exists():
        subprocess.run(["apt-get", "download", *DEBIAN_PACKAGES], cwd=folder, check=True)
        for package in folder.glob("*.deb"):
            subprocess.run(["dpkg", "--extract", package, debian], check=True)
    fonts = [*google.iterdir(), *debian.rglob("*.ttf"), *debian.rglob("*.pcf.gz")]
    words = next(debian.rglob("dict/american-english-small")).read_text().split()
    return Sources(
        next(debian.rglob("eng.traineddata")),
        sorted(font for font in fonts if not _OTHER_ENCODING.search(font.name)),
        [word for word in words if word.isascii() and word.isalpha()],
    )


def _files_of(package: str, wanted: re.Pattern[str]) -> dict[str, bytes]:
    """Returns the files of an npm package whose names match, or none if there is no such package."""
    with tempfile.TemporaryDirectory() as folder:
        if subprocess.run(["npm", "pack", "--silent", package], cwd=folder, capture_output=True).returncode:
            return {}
        with tarfile.open(next(Path(folder).iterdir())) as archive:
            members = [member for member in archive if wanted.search(member.name)]
            return {Path(member.name).name: archive.extractfile(member).read() for member in members}


def _download_google_fonts(folder: Path) -> None:
    """Saves the regular and bold face of each family that `folder` lacks."""
    folder.mkdir(parents=True, exist_ok=True)
    (catalogue,) = _files_of(CATALOGUE, re.compile(r"google-fonts-v1\.json$")).values()
    packages = [
        f"@fontsource/{name}"
        for index, (name, family) in enumerate(json.loads(catalogue).items())
        if index % ONE_FAMILY_IN[family["category"]] == 0
        and not LARGE_SCRIPTS & set(family["subsets"])
        and not any(folder.glob(f"{name}-latin-*"))
    ]
    with ThreadPoolExecutor(4) as pool:
        for files in pool.map(lambda package: _files_of(package, _WANTED_FILE), packages):
            for name, data in files.items():
                (folder / name).write_bytes(data)
