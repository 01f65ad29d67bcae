import os
import subprocess
import sys

import pytest

from stepcert_numerics.experiments.fingerprints import fingerprint

PRELUDE = """
import collections, dataclasses, functools, threading, types, numba, numpy as np
lock = threading.Lock()
"""
HIDING_PLACES = {
    "constant": "step = lambda: K",
    "global": "k = K\nstep = lambda: [k for _ in (lambda: lock)()]",
    "helper": "def helper(): return K or helper()\nstep = lambda: helper()",
    "closure": "step = (lambda k: lambda: k)(K)",
    "default": "def step(*, k=K): pass",
    "array": "a = np.zeros(5000); a[2500] = K\nstep = lambda: np.sum(a)",
    "containers": "c = {'a': [({K, 'x', 'y'},)]}\nstep = lambda: c",
    "deque": "c = collections.deque([K])\nstep = lambda: c",
    "partial": "step = functools.partial(np.clip, a_max=np.float32(K))",
    "module": "m = types.ModuleType('mine'); m.k = K\nstep = lambda: m.k",
    "method": "@dataclasses.dataclass\nclass C:\n k: int\n def step(self): pass\nstep = C(K).step",
    "class": "class B:\n @property\n def k(self): return K\nclass C(B): pass\nstep = C()",
    "compiled": "k = K\nstep = numba.njit(lambda: k)",
    "cached": "k = K\nstep = functools.cache(lambda: k)",
    "unassigned": "def make():\n return lambda: (later, K)\n later = 0\nstep = make()",
}


def of(source, value):
    namespace = {"__name__": "__main__"}
    exec(PRELUDE + source.replace("K", str(value)), namespace)
    return fingerprint(namespace["step"])


@pytest.mark.parametrize("source", HIDING_PLACES.values(), ids=HIDING_PLACES)
def test_it_changes_exactly_when_a_value_does(source):
    assert of(source, 1) == of(source, 1) != of(source, 2)


def test_it_is_the_same_in_another_process():
    script = f"import runpy; t = runpy.run_path({__file__!r})\n"
    script += "print(*(t['of'](s, 1) for s in t['HIDING_PLACES'].values()))"
    there = subprocess.check_output([sys.executable, "-c", script], env=os.environ | {"PYTHONHASHSEED": "7"})
    assert there.decode().split() == [of(source, 1) for source in HIDING_PLACES.values()]
