"""Finds the build that was made from this very source, and imports from it."""

import sys
import sysconfig
from collections.abc import Sequence
from hashlib import sha256
from importlib.abc import MetaPathFinder
from importlib.machinery import EXTENSION_SUFFIXES, ModuleSpec
from importlib.util import spec_from_file_location
from pathlib import Path
from types import ModuleType

import cardhall
from cardhall.compiled.modules import MODULES

SUFFIX = EXTENSION_SUFFIXES[0]


def builds_folder() -> Path:
    """Among the installed packages, so only those who may change the code can put a build there."""
    return Path(sysconfig.get_path("platlib")) / "cardhall-compiled"


def sources() -> dict[Path, Path]:
    """Each file of the package, by its path within it. As in an import, the first root wins."""
    return {
        file.relative_to(root): file
        for root in reversed(list(map(Path, cardhall.__path__)))
        for file in root.rglob("*.py*")
        if file.suffix in (".py", ".pyi")
    }


def build_folder() -> Path:
    """Named for all the source, since compiled code also relies on the modules that it imports."""
    digest = sha256(SUFFIX.encode())
    for name, file in sorted(sources().items()):
        digest.update(f"{name} ".encode() + sha256(file.read_bytes()).digest())
    return builds_folder() / digest.hexdigest()[:16]


def current_build() -> Path | None:
    if builds_folder().is_dir() and (folder := build_folder()).is_dir():
        return folder
    return None


class _Finder(MetaPathFinder):
    def __init__(self, folder: Path) -> None:
        self._files = {file.name.removesuffix(SUFFIX): file for file in folder.iterdir()}

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        file = self._files.get(name)
        return spec_from_file_location(name, file) if file else None


def use_build() -> None:
    """Does nothing without a current build, or once one of its modules is in use as source."""
    if not any(name in sys.modules for name in MODULES) and (folder := current_build()):
        sys.meta_path.insert(0, _Finder(folder))


def is_in_use() -> bool:
    return any(isinstance(finder, _Finder) for finder in sys.meta_path)
