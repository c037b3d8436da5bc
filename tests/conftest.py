import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

TINY = Path(__file__).parent / "tiny_course"
collect_ignore = ["tiny_course"]


@pytest.fixture
def course(tmp_path):
    """The root of a copy of the tiny course, not built yet."""
    return Path(shutil.copytree(TINY, tmp_path / "course", ignore=shutil.ignore_patterns("__pycache__")))


@pytest.fixture(scope="session")
def cli():
    def run(*args, cwd=None, env=None, **options):
        command = [sys.executable, "-m", "grader", *map(str, args)]
        environment = os.environ | (env or {})
        return subprocess.run(
            command, cwd=cwd, env=environment, capture_output=True, encoding="utf-8", timeout=600, **options
        )

    return run


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium") or shutil.which("google-chrome")):
        pytest.skip("no chromium on the PATH")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)
