import os
import subprocess
import sys

SCRIPT = """
import numpy as np
from topozoo.geometry import struts, voxels
struts.curved_bcc(1, 1, 0.2, 8)
voxels._cross(np.zeros((0, 3, 3)), np.zeros((1, 1, 1), np.int16))
"""


def notes(**environment):
    done = subprocess.run(
        [sys.executable, "-c", SCRIPT], env=os.environ | environment, capture_output=True, text=True
    )
    assert not done.returncode and not done.stdout, done.stderr
    return done.stderr


def test_compiling_is_announced_once_and_only_when_the_cache_misses(tmp_path):
    assert notes(NUMBA_CACHE_DIR=str(tmp_path)).count("Compiling") == 1
    assert not notes(NUMBA_CACHE_DIR=str(tmp_path))


def test_kernels_run_with_nowhere_to_keep_them():
    assert "set NUMBA_CACHE_DIR" in notes(NUMBA_CACHE_LOCATOR_CLASSES="IPythonCacheLocator")
