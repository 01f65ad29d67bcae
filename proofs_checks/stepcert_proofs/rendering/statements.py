"""What a claim says, in full, and what follows from it after t steps."""

from stepcert_proofs.language.expressions import ONE, ZERO, Expr, conjuncts, symbol
from stepcert_proofs.language.statement import Statement
from stepcert_proofs.notation.simplifying import simplified
from stepcert_proofs.rendering.lines import Line, Math, listed, math
from stepcert_theory.assumptions import SAMPLE_CLASSES, noise_bound

RHO = Math("rho", r"\rho")
_LOSS = "Let the mean loss be m-strongly convex and L-smooth, in any dimension"
_ONE_STEP = {
    "sgd-contraction": Math("E V+ <= #*V", r"\mathbb{E}\,V_+ \le #\, V"),
    "sgd-moment": Math("E r+^2 <= #*r^2 + @", r"\mathbb{E}\,r_+^2 \le #\, r^2 + @"),
    "q-contraction": Math(
        "E max|Q+ - Q'+| <= #*max|Q - Q'|", r"\mathbb{E}\|Q_+ - Q'_+\|_\infty \le #\, \|Q - Q'\|_\infty"
    ),
}
_UNROLLED = {
    "sgd-contraction": Math("E V_t <= @*V_0", r"\mathbb{E}\,V_t \le @\, V_0"),
    "sgd-moment": Math(
        "E r_t^2 <= @*r_0^2 + #*(1 + rho + ... + rho^(t-1))",
        r"\mathbb{E}\,r_t^2 \le @\, r_0^2 + # \sum_{k<t} \rho^k",
    ),
    "q-contraction": Math(
        "E max|Q_t - Q'_t| <= @*max|Q_0 - Q'_0|",
        r"\mathbb{E}\|Q_t - Q'_t\|_\infty \le @\, \|Q_0 - Q'_0\|_\infty",
    ),
}
_SOME_OFFSET = Math("c", "c")


def _setting(statement: Statement) -> list[Line]:
    if statement.family == "q-contraction":
        return [Line("Take two runs of synchronous Q-learning on any finite MDP, with shared randomness.")]
    if statement.family == "sgd-moment":
        r = symbol("r")
        bound = noise_bound(symbol("S"), symbol("C"), r, r**2)
        noise = ("Let the gradient noise be unbiased, with a covariance of norm at most ", bound)
        return [
            Line(_LOSS, " ", symbol("d"), "."),
            Line(*noise, ", where ", r, " is the distance of SGD from the optimum."),
        ]
    rules: list[Math | Expr] = [
        Math("@+ = @", "{@}_+ = @")(symbol(x), rule) for x, rule in statement.update.items()
    ]
    batch = (
        ()
        if statement.batch == ONE
        else (", with the mean gradient of ", statement.batch, " independent samples")
    )
    return [
        Line(f"{_LOSS}, and assume that {SAMPLE_CLASSES[statement.assume].meaning}."),
        Line("Two runs share their samples and take the step ", *listed(rules), *batch, "."),
        Line(
            "Let ", Math("V = @", "V = @")(statement.distance), ", taken of the difference between the runs."
        ),
    ]


def statement_lines(statement: Statement) -> list[Line]:
    moment = statement.family == "sgd-moment"
    bound = [RHO, _SOME_OFFSET] if statement.contracts else [statement.rate, statement.offset]
    some: list[str | Math] = [" for some ", Math("rho < 1", r"\rho < 1")]
    some += [" and ", _SOME_OFFSET] if moment else []
    return [
        *_setting(statement),
        Line("If ", *listed([*dict.fromkeys(conjuncts(statement.hypotheses))]), ", then"),
        Line(
            _ONE_STEP[statement.family](*bound[: 1 + moment]),
            *(some if statement.contracts else ()),
            ".",
            indent=1,
        ),
    ]


def unrolled_line(statement: Statement) -> Line:
    start = "By induction, after t steps "
    if statement.family != "sgd-moment":
        raised = (
            Math("rho^t", r"\rho^t")
            if statement.contracts
            else Math("(@)^t", r"\left(@\right)^t")(statement.rate)
        )
        return Line(start, _UNROLLED[statement.family](raised), ".")
    offset = _SOME_OFFSET if statement.contracts else math(statement.offset, as_factor=True)
    bound = _UNROLLED["sgd-moment"](Math("rho^t", r"\rho^t"), offset)
    if statement.contracts:
        return Line(start, bound, ".")
    rate = Math("rho = @", r"\rho = @")(statement.rate)
    if (gap := simplified(1 - statement.rate)) == ZERO:
        return Line(start, bound, " with ", rate, ".")
    limit = simplified(statement.offset / gap)
    return Line(
        start,
        bound,
        " with ",
        rate,
        ". Where ",
        Math("rho < 1", r"\rho < 1"),
        ", the last term is at most ",
        limit,
        ".",
    )
