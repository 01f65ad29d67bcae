"""Write docs/atlas.md: each lemma of the atlas, beside the largest step that `sharpest` proves for it.

python benchmarks/atlas.py
"""

import re
import tomllib
from contextlib import suppress
from itertools import groupby
from pathlib import Path

import stepcert
from stepcert.atlas import Method, methods

PAGE = Path(__file__).parents[1] / "docs" / "atlas.md"
PREFACE = """\
# The atlas

The atlas has {count} lemmas about one step of a method, as [claim files](lemmas.md) in `examples/atlas`.
Each is proved, and is followed by a false neighbour that is refuted. `stepcert new METHOD`, or
`stepcert.new(method)` in Python, writes one to `METHOD.claims.toml` for you to edit. A second argument
names another file. No file is ever replaced. A few words are enough for METHOD if only one name has them
all.

```console
$ stepcert new extragradient
$ stepcert verify extragradient.claims.toml
```

The lemmas are restated, most from memory and some with other constants, and were not compared with the
works that they are named after. So none is a quotation, and neither a false neighbour nor a longer step
below says that a paper is wrong.

*Condition* is the lemma's own condition on the step. *Largest step proved* is what `stepcert sharpest`
proves for the same conclusion with that condition removed: a formula, or else the largest multiple of the
condition's bound, to three digits. A certificate shows that those steps suffice. Longer ones may work too,
and `sharpest` prints what it knows of that. A lemma that has no condition, or fixes its step, is not
searched.

`python benchmarks/atlas.py` writes this page. A search that reaches its time limit finds nothing, so a
slower machine may give less.
"""


def covers(keys: dict, bound: str) -> bool:
    """Whether each step of the lemma's own condition is within the bound."""
    own = {key: keys.get(key) for key in ("parameters", "given", "when")}
    with suppress(stepcert.InputError):
        return bound == "oo" or bool(stepcert.verify("lemma", **own, show=f"eta <= {bound}"))
    return False


def largest_step(keys: dict) -> str:
    """A formula if one improves on the condition, and else the largest multiple of the condition's bound."""
    claim = {key: value for key, value in keys.items() if key != "family"}
    shapes = re.findall(r"^eta <= ([^<]+)$", keys["when"])
    for shape in (None, *shapes):
        with suppress(stepcert.InputError):  # without its condition, a lemma may be undefined
            found = stepcert.sharpest("lemma", **claim, shape=shape)
            if (bound := found.to_json()["bound"]) and covers(keys, bound):
                return "any step" if bound == "oo" else f"`eta {'<' if found.strict else '<='} {bound}`"
    return "no longer step found"


def row(method: Method) -> str:
    keys = tomllib.loads(method.text)["claim"][0]
    fixed = [part for part in keys.get("given", "").split(" and ") if part.startswith("eta ==")]
    condition = keys.get("when") or next(iter(fixed), None)
    cells = [
        f"`{method.name}`",
        keys.get("source", "").removeprefix("after "),
        f"`{condition}`" if condition else "any step",
        largest_step(keys) if "when" in keys else "",
    ]
    print(*cells, sep="  ", flush=True)
    return f"| {' | '.join(cells)} |"


def main() -> None:
    lines = [PREFACE.format(count=len(methods()))]
    for topic, group in groupby(methods(), lambda method: method.topic):
        lines += [
            f"## {topic}\n",
            "| Method | After | Condition | Largest step proved |",
            "|---|---|---|---|",
        ]
        lines += [*map(row, group), ""]
    PAGE.write_text("\n".join(lines), "utf-8")


if __name__ == "__main__":
    main()
