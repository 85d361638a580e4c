import os
import subprocess
import sys

import numpy as np
import pytest

from kdash.kernels import kernel
from kdash.kernels.allocating import zeros
from kdash.kernels.caching import _Files

SOURCE = """
from kdash.kernels import kernel
__name__ = "kdash.example"

@kernel
def double(x):
    return 2 * x

@kernel
def triple(x):
    return 3 * x

assert double(1) + triple(1) == 5
"""


@pytest.mark.skipif(sys.platform != "linux", reason="moves the user's cache with XDG_CACHE_HOME")
def test_one_message_and_then_the_cache_even_if_the_package_cannot_be_written(tmp_path):
    script = tmp_path / "example.py"
    script.write_text(f"import sys; sys.modules['kdash.example'] = sys.modules[__name__]{SOURCE}")
    (tmp_path / "__pycache__").touch()  # a file in the folder's place stops even root
    inherited = {name: value for name, value in os.environ.items() if name != "NUMBA_CACHE_DIR"}

    def messages(user_cache):
        env = {**inherited, "XDG_CACHE_HOME": str(user_cache), "PYTHONPATH": os.getcwd()}
        done = subprocess.run([sys.executable, script], env=env, capture_output=True, check=True)
        return done.stderr.count(b"compiling")

    assert [messages(tmp_path / "cache"), messages(tmp_path / "cache")] == [1, 0]
    assert messages(script) == 1  # with nowhere to write, it still runs


def test_an_edit_reaches_the_compiled_kernels_that_call_it(tmp_path):
    header = "from kdash.kernels import kernel\n"
    caller = "from inner import value\n@kernel\ndef outer(): return value()\nprint(outer())"
    (tmp_path / "outer.py").write_text(header + caller)
    printed = []
    for value in (1, 22):
        (tmp_path / "inner.py").write_text(f"{header}@kernel\ndef value(): return {value}")
        command = [sys.executable, tmp_path / "outer.py"]
        env = {**os.environ, "PYTHONPATH": os.getcwd()}
        printed.append(int(subprocess.check_output(command, env=env)))
    assert printed == [1, 22]


def test_an_inner_kernel_serves_other_kernels_and_python_alike():
    @kernel(inner=True)
    def ramp(n, step=2):
        values = zeros((2, n), np.int32)
        for i in range(n):
            values[1, i] = i * step
        return values

    @kernel
    def outer(n):
        return ramp(n), ramp(3, step=-1)

    assert [each.tolist() for each in outer(2)] == [[[0, 0], [0, 2]], [[0, 0, 0], [0, -1, -2]]]
    assert not ramp.signatures
    assert ramp(2).tolist() == [[0, 0], [0, 2]]


def test_an_index_that_is_ahead_of_its_file_gives_no_stale_code(tmp_path, monkeypatch):
    earlier, present = (_Files(str(tmp_path), "kernel", stamp) for stamp in ("1.0", "1.1"))
    earlier.save("float64", "old code")
    with monkeypatch.context() as patched:  # as another process sees it between the two writes
        patched.setattr(present, "_save_data", lambda *_: None)
        present.save("float64", "new code")
    assert present.load("float64") is None
    present.save("float64", "new code")
    assert present.load("float64") == "new code"
