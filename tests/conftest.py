import os

import pytest

from tests.harness import DRIVER_CACHE, POCL, ROOT

os.environ.update({**POCL, **os.environ, **DRIVER_CACHE})
# GCC 12's runtime misreads some blocks of a library's thread-local storage, and then crashes.
os.environ["LSAN_OPTIONS"] = (f"suppressions={ROOT}/tests/lsan.supp:print_suppressions=0"
                              ":intercept_tls_get_addr=0")
os.environ["TSAN_OPTIONS"] = f"suppressions={ROOT}/tests/tsan.supp:halt_on_error=1"
os.environ["UBSAN_OPTIONS"] = "print_stacktrace=1"


@pytest.fixture(autouse=True)
def private_home(tmp_path_factory, monkeypatch):
    """No test sees the user's settings or learned state, or another test's."""
    home = tmp_path_factory.mktemp("home")
    for name in list(os.environ):
        if name.startswith("EOFFLOAD_") and not name.startswith("EOFFLOAD_TEST_"):
            monkeypatch.delenv(name)
    for kind in ("config", "state", "cache"):
        monkeypatch.setenv(f"XDG_{kind.upper()}_HOME", str(home / kind))
    return home
