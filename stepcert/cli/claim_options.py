"""The options with which verify, sharpest and rate name their claims, and what they do with the outcomes."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, TypeVar

import typer
from typer import Argument, Option

from stepcert.cli.output import exit_code, print_json
from stepcert_numerics.file_kinds import CERTIFICATE, LEAN
from stepcert_numerics.saving import require_writable
from stepcert_proofs.language.families import FAMILIES
from stepcert_proofs.language.suggestions import for_choice
from stepcert_proofs.verdicts import Verdict
from stepcert_theory.errors import InputError, located

if TYPE_CHECKING:
    from stepcert_proofs.language.claim import Claim
    from stepcert_proofs.results.rate import TightRate
    from stepcert_proofs.results.sharpest import SharpestStep
    from stepcert_proofs.results.verify import Result

Outcome = TypeVar("Outcome", "Result", "SharpestStep", "TightRate")

Targets = Annotated[
    list[str], Argument(metavar="FAMILY|FILE", help=f"{', '.join(FAMILIES)}, or files of claims.")
]
Assume = Annotated[
    str | None,
    Option(
        metavar="A",
        help="smooth-samples (the default), convex-samples, strongly-convex-samples or mean-square-smooth.",
    ),
]
When = Annotated[list[str] | None, Option(metavar="W", help="The condition, such as 'eta <= 1/L'.")]
Given = Annotated[list[str] | None, Option(metavar="G", help="Side conditions, such as 'lam >= 0'.")]
Rate = Annotated[str | None, Option(metavar="R", help="The factor of one step, such as '1 - eta*m'.")]
Offset = Annotated[str | None, Option(metavar="O", help="The additive term, for sgd-moment.")]
Contracts = Annotated[bool, Option("--contracts", help="Claim some rate below 1, in place of --rate.")]
Parameters = Annotated[list[str] | None, Option(metavar="NAMES", help="Your own symbols, such as lam,B.")]
Update = Annotated[
    list[str] | None,
    Option(metavar="U", help="Your own step, such as 'x - eta*grad(x)'; or 'w = ...' once for each state."),
]
Batch = Annotated[str | None, Option(metavar="B", help="The size of a minibatch.")]
Distance = Annotated[str | None, Option(metavar="D", help="Such as 'norm2(x + w) + 4*norm2(w)'.")]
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
)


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
    return keys | ({"update": _rules(keys["update"])} if "update" in keys else {})


def claims_of(options: Mapping[str, Any]) -> list[tuple[str | None, Claim]]:
    """Each claim that the options name, with its file if it has one."""
    from stepcert.reading.claims import read_claims
    from stepcert_proofs.language.claim import Claim

    targets, keys, only = options["targets"], _keys(options), options.get("only") or ()
    if not (targets[1:] or Path(targets[0]).suffix or Path(targets[0]).is_file()):
        found: list[tuple[str | None, Claim]] = [(None, Claim.from_keys({"family": targets[0], **keys}))]
    elif targets[0] in FAMILIES:
        raise InputError(f"unexpected {targets[1]!r} after a family; put each expression in quotes")
    elif keys:
        raise InputError(
            f"--{next(iter(keys))} describes a claim of its own; with a file, put it in the file"
        )
    else:
        found = [(target, claim) for target in targets for claim in read_claims(target)]
    labels = [claim.label for _, claim in found]
    for name in (name for name in only if name not in labels):
        raise InputError(f"no claim is named {name!r}; {for_choice(name, labels)}")
    return [(file, claim) for file, claim in found if not only or claim.label in only]


def _require_outputs(options: Mapping[str, Any]) -> None:
    kinds = {"certificate": CERTIFICATE, "export_lean": LEAN}
    paths = {Path(options[option]): kind for option, kind in kinds.items() if options.get(option)}
    if all(map(options.get, kinds)) and len({path.resolve() for path in paths}) == 1:
        raise InputError("--certificate and --export-lean name the same file; give each its own")
    for path, kind in paths.items():
        require_writable(path, kind)


def outcomes[Outcome: ("Result", "SharpestStep", "TightRate")](
    job: Callable[..., Outcome], options: Mapping[str, Any]
) -> Iterator[Outcome]:
    """Run the job on each claim in turn."""
    claims = claims_of(options)
    _require_outputs(options)
    for file, claim in claims:
        with located(f"{file}: claim {claim.label!r}") if file else nullcontext():
            yield job(claim, time_limit=options["time_limit"])


def save[Outcome: ("Result", "SharpestStep", "TightRate")](
    found: Sequence[Outcome], path: Path | None
) -> None:
    from stepcert.claims import save_certificates

    if path and any(outcome.certificates for outcome in found):
        save_certificates(found, path)
    elif path:
        typer.echo(f"nothing was proved, so {path} was not written", err=True)


def derive[Outcome: ("Result", "SharpestStep", "TightRate")](
    job: Callable[..., Outcome], options: Mapping[str, Any]
) -> None:
    """The whole of sharpest and of rate."""
    found = []
    for outcome in outcomes(job, options):
        found.append(outcome)
        if not options["as_json"]:
            print(outcome, flush=True)
    save(found, options["certificate"] and Path(options["certificate"]))
    if options["as_json"]:
        print_json({"claims": [outcome.to_json() for outcome in found]})
    raise typer.Exit(exit_code((outcome.verdict, Verdict.PROVED) for outcome in found))
