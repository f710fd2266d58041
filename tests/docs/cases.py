"""Gathers the pages' samples and the docstrings' examples into cases, and runs a case.

Those that import a framework run in tests/frameworks/manual, and the rest in tests/python.
"""

import ast
import doctest
import importlib
import multiprocessing
import os
import re
import shutil
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest
import running
import stand_ins
from pages import PAGES, ROOT, samples_of

sys.path += [str(ROOT / "tests/cli")]
import s3_server

FRAMEWORKS = "accelerate|datasets|jax|lightning|pandas|polars|pyarrow|timm|torchvision"
IMPORTS_FRAMEWORK = re.compile(rf"^\s*(?:import|from) (?:{FRAMEWORKS})\b", re.MULTILINE)
# Its samples need Hugging Face's files, so tests/frameworks/arrow runs them.
RUN_ELSEWHERE = "arrow.md"
# Only a fault makes a case take this many seconds.
PATIENCE = 600


@dataclass(frozen=True)
class PageCase:
    name: str
    samples: list

    @property
    def code(self):
        return "".join(sample.code for sample in self.samples)

    def run(self):
        if "drop_last=True" in self.code:
            stand_ins.add_photographs(Path.cwd(), 200)  # for a whole batch
        running.run(self.samples)


@dataclass(frozen=True)
class DocstringCase:
    name: str
    test: doctest.DocTest

    @property
    def code(self):
        examples = self.test.examples
        return "".join(each.source for each in examples if not each.options.get(doctest.SKIP))

    def run(self):
        modules = {"hr": "headrace", "np": "numpy"}
        self.test.globs |= {name: importlib.import_module(each) for name, each in modules.items()}
        flags = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE | doctest.FAIL_FAST
        assert not doctest.DocTestRunner(ShownOutputChecker(), False, flags).run(self.test).failed


class ShownOutputChecker(doctest.OutputChecker):
    """An example shows no output where that depends on the data, and may then print anything."""

    def check_output(self, want, got, optionflags):
        return not want or super().check_output(want, got, optionflags)


def page_cases():
    """A page's commands and its Python are two ways to one end, but the tutorial's are one way."""
    for page in PAGES:
        if page.name == RUN_ELSEWHERE:
            continue
        runnable = list(filter(running.is_runnable, samples_of(page)))
        if page.name == "tutorial.md":
            yield PageCase(page.name, runnable)
            continue
        yield PageCase(page.name, [each for each in runnable if each.language != "command"])
        commands = [each for each in runnable if each.language == "command"]
        yield PageCase(f"{page.name} commands", commands)


def docstring_cases():
    """From the source, since doctest's own search misses the methods of re-exported classes."""
    package = ROOT / "python/headrace"
    for path in sorted(package.rglob("*.py")):
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            match node:
                case ast.Expr(value=ast.Constant(value=str(text))):
                    name = f"{path.relative_to(package)}:{node.lineno}"
                    names = {"__name__": "__main__"}
                    parser = doctest.DocTestParser()
                    test = parser.get_doctest(text, names, name, str(path), node.lineno - 1)
                    yield DocstringCase(name, test)


def each_case(*, with_frameworks):
    """Marks a test to run for each case that imports a framework, or for each other one."""
    chosen = [
        case
        for case in [*page_cases(), *docstring_cases()]
        if case.code and bool(IMPORTS_FRAMEWORK.search(case.code)) == with_frameworks
    ]
    assert chosen
    return pytest.mark.parametrize("case", chosen, ids=lambda case: case.name)


class Workplace:
    """Gives each case a copy of the stand-ins, and a process forked from the test's.

    So the test's own imports are paid for once. It must not have started any threads.
    """

    def __init__(self, folder):
        self.folder = folder
        self.data = folder / "data"
        self.server = None
        stand_ins.write_all(self.data)

    def close(self):
        if self.server:
            self.server.stop()

    def bucket_settings(self):
        """Starts the S3 server, if this is the first case that needs it."""
        if not s3_server.is_available():
            pytest.skip("there is no micromamba to install MinIO with")
        if not self.server:
            self.server = s3_server.S3Server(self.folder / "server")
            self.server.start()
            self.server.make_bucket("photos")
            photographs, pack = self.data / "dogs-vs-cats/train", self.folder / "train.hrp"
            running.shell(f"{binaries()}/headrace pack {photographs} {pack} --shuffle")
            for source in [photographs, pack, self.data / "shards"]:
                self.server.upload(source, f"s3://photos/{source.name}")
        return self.server.environment()

    def run(self, case, folder):
        assert not running.may_reach_another_host(case.code)
        if stand_ins.NAMES.search(case.code):
            shutil.copytree(self.data, folder, dirs_exist_ok=True)
        settings = {
            "PATH": f"{binaries()}:{os.environ['PATH']}",
            "XDG_CACHE_HOME": str(self.folder / "cache"),
        }
        if "s3://" in case.code:
            settings |= self.bucket_settings()

        def work():
            os.chdir(folder)
            os.environ.update(settings)
            case.run()

        process = multiprocessing.get_context("fork").Process(target=work)
        process.start()
        process.join(PATIENCE)
        status = process.exitcode
        process.kill()
        if status != 0:
            pytest.fail(f"{case.name} failed; its output follows", pytrace=False)


def binaries():
    return Path(os.environ.get("HEADRACE_BUILD", ROOT / "build")) / "bin"


@pytest.fixture(scope="module")
def workplace(tmp_path_factory):
    place = Workplace(tmp_path_factory.mktemp("workplace"))
    yield place
    place.close()
