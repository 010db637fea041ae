import shutil
import tempfile
from pathlib import Path

import pytest

from bench.browser.board import Tree, hand_over
from bench.browser.browsers import stage
from bench.browser.display import X11
from tests.harness import BUILD


@pytest.fixture(scope="module")
def open_folder():
    """Unlike pytest's own folders, one that an unprivileged Chromium can enter."""
    folder = Path(tempfile.mkdtemp(prefix="eoffload-test-"))
    hand_over(folder)
    yield folder
    shutil.rmtree(folder, ignore_errors=True)


@pytest.fixture(scope="module")
def products(open_folder):
    return stage(BUILD, open_folder / "products")


@pytest.fixture(scope="module")
def tree(open_folder):
    try:
        made = Tree(open_folder)
    except OSError as error:
        pytest.skip(str(error))
    hand_over(made.root)
    return made


@pytest.fixture(scope="module")
def x11():
    display = X11()
    yield display
    display.close()
