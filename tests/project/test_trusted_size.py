import re
from pathlib import Path

ROOT = Path(__file__).parents[2]


def test_the_architecture_page_gives_the_size_of_the_trusted_files():
    page = (ROOT / "docs" / "architecture.md").read_text("utf-8")
    rows = re.findall(r"^\| (`.*\.py`) \| ([\d,]+) \|", page, re.MULTILINE)
    assert len(rows) >= 3
    for patterns, stated in rows:
        files = [
            file
            for pattern in re.findall("`(.*?)`", patterns)
            for folder in ("theory", "proofs_checks")
            for file in (ROOT / folder).glob(pattern)
        ]
        lines = sum(len(file.read_text("utf-8").splitlines()) for file in files)
        assert files and abs(lines - int(stated.replace(",", ""))) <= 100, f"{patterns} have {lines} lines"
