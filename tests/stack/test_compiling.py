"""`cardhall compile`, on a copy of the package that lists one module, so that it is quick."""

import ast
import json
import shutil
import subprocess
import sysconfig
import venv
from importlib.util import find_spec
from pathlib import Path

import pytest

import cardhall
from cardhall.compiled.constants import marked_module, marked_stub
from cardhall.compiled.modules import MODULES
from cardhall.runtime.shards import shard_of
from tests.support.commands import complaint, without_settings

pytestmark = pytest.mark.processes

PROBE = """
from cardhall.compiled.loading import use_build
use_build()
from cardhall.runtime import shards
print(shards.__file__.endswith(".py"), shards.shard_of("a table"))
"""


class Install:
    def __init__(self, folder):
        venv.create(folder, symlinks=True)
        self.python = folder / "bin" / "python"
        (self.packages,) = folder.glob("lib/*/site-packages")
        self.package = self.packages / "cardhall"
        (self.packages / "dependencies.pth").write_text(sysconfig.get_path("platlib"))
        for root in cardhall.__path__:
            shutil.copytree(root, self.package, dirs_exist_ok=True)
        self.append("compiled/modules.py", 'MODULES = ("cardhall.runtime.shards",)')

    def append(self, name, line):
        with (self.package / name).open("a") as file:
            print(line, file=file)

    def run(self, *arguments, **variables):
        environment = without_settings() | variables
        command = [self.python, "-I", *arguments]
        return subprocess.run(command, env=environment, capture_output=True, text=True)

    def compile(self, *options, **variables):
        return self.run("-m", "cardhall.cli", "compile", *options, **variables)

    def runs_plain(self):
        plain, shard = self.run("-c", PROBE).stdout.split()
        assert int(shard) == shard_of("a table")
        return plain == "True"

    def builds(self):
        return list(self.packages.glob("cardhall-compiled/*"))


@pytest.fixture
def install(tmp_path):
    return Install(tmp_path / "an install")


def test_a_build_is_used_until_the_source_changes_or_it_is_removed(install):
    assert install.runs_plain()
    done = install.compile("--json")
    assert done.returncode == 0, done.stderr
    (build,) = install.builds()
    assert json.loads(done.stdout) == {"compiled": True, "folder": str(build)}
    assert not install.runs_plain()
    assert "up to date" in install.compile().stdout

    install.append("refusals.py", "# any module of the package counts")
    assert install.runs_plain()
    assert install.compile().returncode == 0
    assert not install.runs_plain()
    assert len(install.builds()) == 1

    assert json.loads(install.compile("--remove", "--json").stdout)["compiled"] is False
    assert install.runs_plain()
    assert install.builds() == []


def test_without_a_compiler_it_says_so_and_the_source_runs(install):
    assert "no C compiler 'no-such-cc'" in complaint(install.compile(CC="no-such-cc"))
    assert install.runs_plain()


def test_a_failing_compiler_is_quoted_and_leaves_nothing(install, tmp_path):
    compiler = tmp_path / "cc"
    compiler.write_text("#!/bin/sh\necho out of memory >&2\nexit 1\n")
    compiler.chmod(0o755)
    done = install.compile(CC=str(compiler))
    assert (done.returncode, "out of memory" in done.stderr) == (2, True)
    assert install.builds() == []
    assert install.runs_plain()


def waits_with_an_exception_in_flight(source):
    """The lines that may. A timeout or a semaphore is left without waiting."""
    at_once = ("asyncio.timeout(", "self._loads", "self._replays")
    found = []
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.AsyncWith):
            contexts = [item.context_expr for item in node.items]
            found += [each for each in contexts if not ast.unparse(each).startswith(at_once)]
        elif isinstance(node, ast.Try):
            inner = [each for block in node.handlers + node.finalbody for each in ast.walk(block)]
            found += [each for each in inner if isinstance(each, ast.Await | ast.AsyncFor)]
    return sorted(node.lineno for node in found)


def test_no_compiled_module_waits_with_an_exception_in_flight():
    sample = "async with db.transaction(): pass\ntry: await a\nexcept: await b\nfinally: await c"
    assert waits_with_an_exception_in_flight(sample) == [1, 3, 4]
    for name in MODULES:
        source = Path(find_spec(name).origin).read_text("utf-8")
        assert waits_with_an_exception_in_flight(source) == [], name


def test_a_build_is_not_used_for_other_source_that_comes_first_on_the_path(install, tmp_path):
    assert install.compile().returncode == 0
    other = tmp_path / "other" / "cardhall" / "runtime"
    shutil.copytree(install.package / "runtime", other)
    with (other / "shards.py").open("a") as file:
        print("SHARDS = 1", file=file)
    probe = f"import sys; sys.path.insert(0, {str(tmp_path / 'other')!r})" + PROBE
    assert install.run("-c", probe).stdout.split() == ["True", "0"]


def test_only_a_modules_own_capitals_become_final_and_lines_keep_their_numbers():
    source = ["A_MAX = 1", "_KINDS: set[str] = set()", "LOW = HIGH = 0", "log = 2", "    SIZE = 3"]
    marked = marked_module("\n".join(source) + "\n").splitlines()
    assert marked[:5] == ["A_MAX: Final = 1", "_KINDS: Final[set[str]] = set()", *source[2:]]


def test_an_enum_value_takes_the_number_in_its_comment():
    marked = marked_stub("PILE_STOCK: Pile.ValueType  # 2\n")
    assert marked.startswith("PILE_STOCK: Final[Pile.ValueType] = 2\n")
