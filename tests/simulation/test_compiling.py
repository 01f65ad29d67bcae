import subprocess
import sys

KERNEL = """
from stepcert_numerics.compiling import kernel
from stepcert_between import (
    SIZE,
)

@kernel()
def size():
    return SIZE
"""
SCRIPT = "from stepcert_kernel import size; print(size(), len(size.stats.cache_hits))"


def test_the_cache_serves_a_kernel_only_while_all_that_it_imports_is_unchanged(tmp_path):
    (tmp_path / "stepcert_kernel.py").write_text(KERNEL)
    (tmp_path / "stepcert_between.py").write_text("from stepcert_far import SIZE")

    def value_and_hits(size):
        (tmp_path / "stepcert_far.py").write_text(f"SIZE = {size}")
        return subprocess.check_output([sys.executable, "-B", "-c", SCRIPT], cwd=tmp_path, text=True).strip()

    assert [value_and_hits(size) for size in (1, 1, 2)] == ["1 0", "1 1", "2 0"]
