"""The folders that ship with the package: grammar, scripts and examples."""

from pathlib import Path

_PACKAGE = Path(__file__).resolve().parent

# A wheel holds them inside the package, a checkout beside it.
ROOT = _PACKAGE if (_PACKAGE / "grammar").is_dir() else _PACKAGE.parent
GRAMMAR = ROOT / "grammar"
SCRIPTS = ROOT / "scripts"
SUFFIX = ".gbs.yaml"


def bundled_scripts() -> dict[str, Path]:
    return {path.name.removesuffix(SUFFIX): path for path in sorted(SCRIPTS.glob(f"*{SUFFIX}"))}
