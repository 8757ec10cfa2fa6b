"""Where the templates, static files, migrations and manual are: inside the package, or beside it in a checkout."""

from pathlib import Path

_package = Path(__file__).parents[1]
_root = _package if (_package / "templates").is_dir() else _package.parent

TEMPLATES = _root / "templates"
STATIC = _root / "static"
MIGRATIONS = _root / "migrations"
README = _root / "README.md"
CHANGELOG = _root / "CHANGELOG.md"
DOCS = _root / "docs"
