import tempfile
from pathlib import Path

import pytest

from harness import ENGINES
from pulumi_stack import UP, PulumiStack


@pytest.fixture(scope="module", params=ENGINES)
def engine(request):
    return request.param


def short_folder():
    # pytest's own folders have long names, and the path of a socket is limited to 107 bytes.
    with tempfile.TemporaryDirectory(prefix="e2e-") as folder:
        yield Path(folder).resolve()


root = pytest.fixture(short_folder, name="root")


@pytest.fixture(scope="module")
def shared_root(engine):
    """One worker may run a module for both engines in a row, so each engine has a folder of its own."""
    yield from short_folder()


@pytest.fixture
def shop(root):
    """Pulumi's scenario origins, deployed without setwise."""
    stack = PulumiStack(root, "origins")
    stack.bare(*UP).ok()
    return stack


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Tests that share a stack go to one worker, and start first, since they take longest."""
    for item in items:
        if "shared_root" in item.fixturenames:
            item.add_marker(pytest.mark.xdist_group(f"{item.path.stem}-{item.callspec.params['engine']}"))
