"""The options with which verify, sharpest and rate name their claims, and what they do with the outcomes."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Argument, Option

from stepcert.cli.output import exit_code, print_json
from stepcert.cli.plot_options import plot_keys
from stepcert.cli.progress import working
from stepcert.cli.workers import mapper
from stepcert_numerics.file_kinds import CERTIFICATE, LEAN
from stepcert_numerics.saving import require_writable
from stepcert_proofs.language.families import FAMILY_NAMES, LEMMA
from stepcert_proofs.language.suggestions import for_choice
from stepcert_proofs.verdicts import Verdict
from stepcert_theory.errors import InputError, located

if TYPE_CHECKING:
    from stepcert.claims import Outcome
    from stepcert_proofs.language.lemma.claim import AnyClaim
    from stepcert_proofs.results.regions import Region

Targets = Annotated[
    list[str], Argument(metavar="FAMILY|FILE", help=f"{', '.join(FAMILY_NAMES)}, or files of claims.")
]
Assume = Annotated[
    list[str] | None,
    Option(
        metavar="A",
        help="For a lemma, such as 'f is convex, smooth(L)'; repeatable. For sgd-contraction, smooth-samples "
        "(the default), convex-samples, strongly-convex-samples or mean-square-smooth.",
    ),
]
When = Annotated[list[str] | None, Option(metavar="W", help="The condition, such as 'eta <= 1/L'.")]
Given = Annotated[list[str] | None, Option(metavar="G", help="Side conditions, such as 'lam >= 0'.")]
Rate = Annotated[str | None, Option(metavar="R", help="The factor of one step, such as '1 - eta*m'.")]
Offset = Annotated[str | None, Option(metavar="O", help="The additive term, for sgd-moment and lemmas.")]
Contracts = Annotated[bool, Option("--contracts", help="Claim some rate below 1, in place of --rate.")]
Parameters = Annotated[list[str] | None, Option(metavar="NAMES", help="Your own symbols, such as lam,B.")]
Update = Annotated[
    list[str] | None,
    Option(metavar="U", help="Your own step, such as 'x - eta*grad(x)'; or 'w = ...' once for each state."),
]
Batch = Annotated[str | None, Option(metavar="B", help="The size of a minibatch.")]
Distance = Annotated[str | None, Option(metavar="D", help="Such as 'norm2(x + w) + 4*norm2(w)', or auto.")]
Functions = Annotated[list[str] | None, Option(metavar="NAMES", help="A lemma's functions, such as f,h.")]
Operators = Annotated[list[str] | None, Option(metavar="NAMES", help="A lemma's operators, such as F.")]
Sets = Annotated[list[str] | None, Option(metavar="NAMES", help="A lemma's closed convex sets, such as K.")]
Vectors = Annotated[list[str] | None, Option(metavar="NAMES", help="A lemma's vectors, such as x,xs.")]
Draws = Annotated[
    list[str] | None, Option(metavar="NAMES", help="A lemma's independent samples, such as i,j.")
]
Steps = Annotated[
    list[str] | None,
    Option("--steps", "--step", metavar="S", help='Such as "x1 = x - eta*f\'(x)"; repeatable.'),
]
Show = Annotated[str | None, Option(metavar="I", help="The inequality that a lemma claims.")]
Find = Annotated[list[str] | None, Option(metavar="NAMES", help="Unknowns of a lemma for the tool to find.")]
Potential = Annotated[str | None, Option(metavar="V", help="With --update, what decreases; or auto.")]
Measure = Annotated[str | None, Option(metavar="M", help="What the potential must be at least.")]
StepSize = Annotated[str | None, Option(metavar="NAME", help="A lemma's name for the step size eta.")]
Hints = Annotated[list[str] | None, Option(metavar="H", help="A multiplier to try first; repeatable.")]
Shape = Annotated[str | None, Option(metavar="S", help="Find the largest c for eta <= c*S, as with 1/L.")]
Only = Annotated[list[str] | None, Option(metavar="NAME", help="Take this claim of the files; repeatable.")]
CertificateFile = Annotated[Path | None, Option(metavar="OUT", help="Save the certificates, for recheck.")]

_KEYS = (
    "assume",
    "when",
    "given",
    "rate",
    "offset",
    "contracts",
    "parameters",
    "update",
    "batch",
    "distance",
    *("functions", "operators", "sets", "vectors", "draws", "steps", "show", "find"),
    *("potential", "measure", "step_size", "hints", "shape"),
)
_LEMMAS_FOR_A_POOL = 8  # fewer take less time than it takes to start one


def _rules(updates: Sequence[str]) -> dict[str, str]:
    rules: dict[str, str] = {}
    for update in updates:
        state, _, rule = update.partition("=") if "=" in update else ("x", "", update)
        if state.strip() in rules:
            raise InputError(
                f"--update gives {state.strip()} twice; name each state, as in 'w = w/2 - eta*grad(x)'"
            )
        rules[state.strip()] = rule
    return rules


def _keys(options: Mapping[str, Any]) -> dict[str, Any]:
    keys = {key: options[key] for key in _KEYS if options.get(key) not in (None, False, (), [])}
    for key in {"when", "given"} & set(keys):
        keys[key] = " and ".join(f"({part})" for part in keys[key]) if keys[key][1:] else keys[key][0]
    if len(keys.get("assume", ())) == 1:
        keys["assume"] = keys["assume"][0]
    return keys | ({"update": _rules(keys["update"])} if "update" in keys else {})


def claims_of(options: Mapping[str, Any]) -> list[tuple[str | None, AnyClaim]]:
    """Each claim that the options name, with its file if it has one."""
    from stepcert.reading.claims import read_claims
    from stepcert_proofs.language.lemma.claim import claim_from_keys
    from stepcert_proofs.results.restating import offering_a_lemma

    targets, keys, only = options["targets"], _keys(options), options.get("only") or ()
    if not (targets[1:] or Path(targets[0]).suffix or Path(targets[0]).is_file()):
        with offering_a_lemma(table := {"family": targets[0], **keys}):
            found: list[tuple[str | None, AnyClaim]] = [(None, claim_from_keys(table))]
    elif targets[0] in FAMILY_NAMES:
        raise InputError(f"unexpected {targets[1]!r} after a family; put each expression in quotes")
    elif own := [key.replace("_", "-") for key in keys if key != "shape"]:
        raise InputError(f"--{own[0]} describes a claim of its own; with a file, put it in the file")
    else:
        found = [(file, replace(claim, **keys)) for file in targets for claim in read_claims(file)]
    labels = [claim.label for _, claim in found]
    for name in (name for name in only if name not in labels):
        raise InputError(f"no claim is named {name!r}; {for_choice(name, labels)}")
    return [(file, claim) for file, claim in found if not only or claim.label in only]


def _require_outputs(options: Mapping[str, Any]) -> None:
    if options.get("latex") and options.get("as_json"):
        raise InputError("--latex and --json each take all of the output; give one of them")
    kinds = {"certificate": CERTIFICATE, "export_lean": LEAN}
    paths = {Path(options[option]): kind for option, kind in kinds.items() if options.get(option)}
    if all(map(options.get, kinds)) and len({path.resolve() for path in paths}) == 1:
        raise InputError("--certificate and --export-lean name the same file; give each its own")
    for path, kind in paths.items():
        require_writable(path, kind)


def _located(file: str | None, claim: AnyClaim) -> AbstractContextManager[None]:
    return located(f"{file}: claim {claim.label!r}") if file else nullcontext()


def outcomes[Found: Outcome](job: Callable[..., Found], options: Mapping[str, Any]) -> Iterator[Found]:
    """Run the job on each claim, and give the outcomes in their order."""
    claims = claims_of(options)
    _require_outputs(options)
    parallel = sum(claim.family == LEMMA for _, claim in claims) >= _LEMMAS_FOR_A_POOL
    with mapper(parallel) as mapped:
        found = mapped(partial(job, time_limit=options["time_limit"]), [claim for _, claim in claims])
        for done, (file, claim) in enumerate(claims):
            label = f"{claim.label} ({done + 1} of {len(claims)})" if claims[1:] else claim.label
            share = done / len(claims) if claims[1:] else None
            with _located(file, claim), working(label, share, quiet=options["as_json"]):
                outcome = next(found)
            yield outcome


def _plotted(of: str, keys: Mapping[str, Any], options: Mapping[str, Any]) -> Region:
    from stepcert.regions import region

    (file, claim), *others = claims_of(options)
    if others:
        raise InputError("a plot shows one claim; pick it with --only NAME")
    _require_outputs(options)
    with _located(file, claim), working(claim.label, quiet=options["as_json"]) as progress:
        found = region(claim, of=of, time_limit=options["time_limit"], progress=progress, **keys)
        found.plot(options["plot"])
    return found


def save(found: Sequence[Outcome], path: Path | None) -> None:
    from stepcert.claims import save_certificates

    if path and any(outcome.certificates for outcome in found):
        save_certificates(found, path)
    elif path:
        typer.echo(f"nothing was proved, so {path} was not written", err=True)


def derive(job: Callable[..., Outcome], options: Mapping[str, Any]) -> None:
    """The whole of sharpest and of rate."""
    keys = plot_keys(options)
    region = _plotted(job.__name__, keys, options) if options["plot"] else None
    found = []
    for outcome in [region.outcome] if region else outcomes(job, options):
        found.append(outcome)
        if not options["as_json"]:
            print(outcome.latex() if options["latex"] else outcome, flush=True)
    save(found, options["certificate"] and Path(options["certificate"]))
    if options["as_json"]:
        drawn = {"plot": region.to_json()} if region else {}
        print_json({"claims": [outcome.to_json() for outcome in found], **drawn})
    elif region:
        typer.echo(f"{options['plot']} shows {region}", err=True)
    raise typer.Exit(exit_code((outcome.verdict, Verdict.PROVED) for outcome in found))
