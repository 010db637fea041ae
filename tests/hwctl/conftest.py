import os

import pytest

from tests.hwctl.rig import Rig


@pytest.fixture
def rig(tmp_path):
    made = Rig(tmp_path)
    with made.cleanup:
        yield made


@pytest.fixture
def real_rig(rig):
    """Its two clusters are CPUs of this machine."""
    if len(os.sched_getaffinity(0)) < 2:
        pytest.skip("pinning needs two CPUs")
    return rig.build()
