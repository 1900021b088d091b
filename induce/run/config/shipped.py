"""Where conf/ is. A wheel has it inside the package, and a checkout alongside."""

from pathlib import Path

_PACKAGE = Path(__file__).resolve().parents[2]
CONF = _PACKAGE / "conf" if (_PACKAGE / "conf").is_dir() else _PACKAGE.parent / "conf"
