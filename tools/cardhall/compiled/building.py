"""Translates the modules to C with mypyc, and compiles that."""

import io
import os
import shlex
import shutil
import subprocess
import sysconfig
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import chdir, redirect_stderr, redirect_stdout
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from cardhall.compiled.constants import marked_module, marked_stub
from cardhall.compiled.loading import SUFFIX, build_folder, builds_folder, sources
from cardhall.compiled.modules import LIBRARY, MODULES

_OUTPUT_CHARACTERS_MAX = 2_000
_DIRECT_CALLS = ("-fno-plt", "-fno-semantic-interposition", "-fvisibility=hidden")


class BuildFailed(Exception):
    """Says what is missing, or what the tool said."""


def build(say: Callable[[str], None]) -> Path:
    """Puts the build in place whole or not at all, and removes those of other sources."""
    compiler = _find_tools()
    target = build_folder()
    builds_folder().mkdir(exist_ok=True)
    with TemporaryDirectory(prefix=".", dir=builds_folder()) as scratch, chdir(scratch):
        say(f"Translating {len(MODULES)} modules to C")
        extensions = _translate()
        say("Compiling them, which takes a minute or two")
        done = Path("done")
        done.mkdir()
        _compile(compiler, extensions, done)
        if build_folder() != target:
            raise BuildFailed("the source changed meanwhile. Try again.")
        remove()
        done.rename(target)
    return target


def remove() -> bool:
    """Whether there was a build. One that is under way is left alone."""
    builds = list(builds_folder().glob("[!.]*"))
    for folder in builds:
        shutil.rmtree(folder)
    return bool(builds)


def _find_tools() -> list[str]:
    """Returns the command of the C compiler."""
    if not (find_spec("mypyc") and find_spec("setuptools")):
        raise BuildFailed("mypyc is missing. Install Cardhall with its extra: `.[compile]`.")
    compiler = shlex.split(os.environ.get("CC") or sysconfig.get_config_var("CC") or "cc")
    if not shutil.which(compiler[0]):
        raise BuildFailed(f"there is no C compiler {compiler[0]!r}. Install one, or name it in CC.")
    if not Path(sysconfig.get_path("include"), "Python.h").exists():
        raise BuildFailed("Python's headers are missing. On Debian they are in python3-dev.")
    return compiler


def _translate() -> list[Any]:
    """Works on a copy in the current folder, since a checkout keeps the package in two places."""
    from mypyc.build import mypycify

    paths = [f"{name.replace('.', '/')}.py" for name in MODULES]
    for name, file in sources().items():
        copy, text = "cardhall" / name, file.read_text("utf-8")
        if copy.as_posix() in paths:
            text = marked_module(text)
        elif copy.suffix == ".pyi":
            text = marked_stub(text)
        copy.parent.mkdir(parents=True, exist_ok=True)
        copy.write_text(text, "utf-8")
    Path("cardhall/__init__.py").touch()
    options = ["--config-file=", "--follow-imports=silent", "--ignore-missing-imports"]
    said = io.StringIO()
    try:
        with redirect_stdout(said), redirect_stderr(said):
            return mypycify(
                options + paths, opt_level="2", debug_level="0", multi_file=True, group_name=LIBRARY
            )
    except SystemExit:
        raise BuildFailed(f"mypyc failed:\n{said.getvalue()}") from None


def _compile(compiler: list[str], extensions: list[Any], into: Path) -> None:
    """setuptools would compile the library's files one after another."""
    common = [*compiler, "-c", "-fPIC", "-DNDEBUG", "-fwrapv", *_DIRECT_CALLS]
    common.append(f"-I{sysconfig.get_path('include')}")
    linker = compiler + shlex.split(sysconfig.get_config_var("LDSHARED"))[1:]
    compiling, linking = [], []
    for extension in extensions:
        flags = [*(f"-I{each}" for each in extension.include_dirs), *extension.extra_compile_args]
        objects = [f"{source}.o" for source in extension.sources]
        for source, built in zip(extension.sources, objects, strict=True):
            compiling.append([*common, *flags, "-w", source, "-o", built])
        linking.append([*linker, *objects, "-o", str(into / f"{extension.name}{SUFFIX}")])
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        for commands in (compiling, linking):
            list(pool.map(_run, commands))


def _run(command: list[str]) -> None:
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    if result.returncode:
        raise BuildFailed(f"{command[0]} failed:\n{result.stderr[-_OUTPUT_CHARACTERS_MAX:]}")
