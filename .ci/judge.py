"""What pytest's exit code does not say: whether enough branches were covered, and what was skipped."""

import json
import sys
from pathlib import Path
from xml.etree import ElementTree


def coverage(report: str) -> str | None:
    totals = json.loads(Path(report).read_text())["totals"]
    share = totals["covered_branches"] / totals["num_branches"]
    print(f"{share:.1%} of the branches are covered")
    return "that is less than 95%" if share < 0.95 else None


def skips(report: str, *excuses: str) -> str | None:
    unexcused = [
        f"{case.get('name')} was skipped: {reason}"
        for case in ElementTree.parse(report).iter("testcase")
        for reason in (f"{skip.get('message')} {skip.text}" for skip in case.iter("skipped"))
        if not any(excuse in reason for excuse in excuses)
    ]
    return "\n".join(unexcused) or None


sys.exit({"coverage": coverage, "skips": skips}[sys.argv[1]](*sys.argv[2:]))
