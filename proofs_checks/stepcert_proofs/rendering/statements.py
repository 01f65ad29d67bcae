"""What a claim says, in full, and what follows from it after t steps."""

from stepcert_proofs.language.expressions import ONE, ZERO, Expr, conjuncts, symbol
from stepcert_proofs.language.statement import Statement
from stepcert_proofs.notation import printing
from stepcert_proofs.notation.simplifying import simplified
from stepcert_proofs.rendering.letters import Letters
from stepcert_proofs.rendering.lines import Display, Line, Math, Piece, listed
from stepcert_theory.assumptions import SAMPLE_CLASSES, noise_bound

_LOSS = "Let the mean loss be m-strongly convex and L-smooth, in any dimension"
_ONE_STEP = {
    "sgd-contraction": ("$E $V+ <= #*$V", r"\mathbb{E}\,${V}_+ \le #\, $V"),
    "sgd-moment": ("$E $r+^2 <= #*$r^2 + @", r"\mathbb{E}\,${r}_+^2 \le #\, $r^2 + @"),
    "q-contraction": (
        "$E max|$Q+ - $Q'+| <= #*max|$Q - $Q'|",
        r"\mathbb{E}\|${Q}_+ - $Q'_+\|_\infty \le #\, \|$Q - $Q'\|_\infty",
    ),
}
_UNROLLED = {
    "sgd-contraction": ("$E ${V}_$t <= @*${V}_0", r"\mathbb{E}\,${V}_$t \le @\, ${V}_0"),
    "sgd-moment": (
        "$E ${r}_$t^2 <= @*${r}_0^2 + #*(1 + $rho + ... + $rho^($t-1))",
        r"\mathbb{E}\,${r}_$t^2 \le @\, ${r}_0^2 + # \sum_{$k<$t} $rho^$k",
    ),
    "q-contraction": (
        "$E max|${Q}_$t - $Q'_$t| <= @*max|${Q}_0 - $Q'_0|",
        r"\mathbb{E}\|${Q}_$t - $Q'_$t\|_\infty \le @\, \|${Q}_0 - $Q'_0\|_\infty",
    ),
}


def _setting(statement: Statement, letters: Letters, any_distance: bool) -> list[Line]:
    say = letters.line
    after = say(
        "The step size is `eta`, a plus marks a value after the step, and ", _mean(letters), " is the mean."
    )
    if statement.family == "q-contraction":
        other = letters.math("$Q'", "$Q'")
        return [
            say("Take two runs of synchronous Q-learning on any finite MDP with the discount `gamma`."),
            say(
                "They have the tables `Q` and ",
                other,
                ", and share their samples of rewards and next states.",
            ),
            after,
        ]
    if statement.family == "sgd-moment":
        r = letters["r"]
        bound = noise_bound(symbol("S"), symbol("C"), r, r**2)
        noise = ("Let the gradient noise be unbiased, with a covariance of norm at most ", bound)
        return [
            say(_LOSS, " `d`."),
            say(*noise, ", where `r` is the distance of SGD from the optimum."),
            after,
        ]
    latex = printing.latex if letters.are_free("f", "xi") else printing.latex_without_f_and_xi

    def written(expr: Expr) -> Math:
        return Math(printing.text(expr), latex(expr))

    rules = [Math("@+ = @", "{@}_+ = @")(symbol(x), written(rule)) for x, rule in statement.update.items()]
    first = symbol(next(iter(statement.update)))
    distance: list[Piece] = [letters.math("$V = @", "$V = @")(statement.distance)]
    if any_distance:
        distance = ["`V` be a suitable positive definite quadratic form in the states"]
    source: list[Piece] = ["the gradient of a random sample loss"]
    if statement.batch != ONE:
        source = ["the mean gradient of ", statement.batch, " independent sample losses"]
    return [
        say(f"{_LOSS}, and assume that {SAMPLE_CLASSES[statement.assume].meaning}."),
        Line("Write ", written(Expr("grad", first)), " for ", *source, " at ", first, "."),
        Line("Two runs share their samples and take the step ", *listed(rules), "."),
        say("Let ", *distance, ", taken of the difference between the runs."),
        after,
    ]


def _mean(letters: Letters) -> Math:
    return letters.math("$E", r"\mathbb{E}")


def statement_lines(statement: Statement, any_distance: bool = False) -> list[Line]:
    letters, moment = Letters.of(statement), statement.family == "sgd-moment"
    bound = [letters["rho"], letters["K"]] if statement.contracts else [statement.rate, statement.offset]
    some: list[Piece] = [", for some ", Expr("<", letters["rho"], ONE)]
    some += [" and some ", letters["K"], ","] if moment else [","]
    conditions = listed([*dict.fromkeys(conjuncts(statement.hypotheses))])
    return [
        *_setting(statement, letters, any_distance),
        Line("If ", *conditions, ", then", *(some if statement.contracts else ())),
        Display(letters.math(*_ONE_STEP[statement.family])(*bound[: 1 + moment]), "."),
    ]


def unrolled_line(statement: Statement) -> Line:
    letters = Letters.of(statement)
    start, unrolled = (
        letters.text("By induction, after $t steps "),
        letters.math(*_UNROLLED[statement.family]),
    )
    raised = letters.math("$rho^$t", "$rho^$t")
    if statement.family != "sgd-moment":
        stated = letters.math("(@)^$t", r"\left(@\right)^$t")(statement.rate)
        return Line(start, unrolled(raised if statement.contracts else stated), ".")
    if statement.contracts:
        return Line(start, unrolled(raised, letters["K"]), ".")
    rate = letters.math("$rho = @", "$rho = @")(statement.rate)
    bound = start, unrolled(raised, statement.offset), " with ", rate
    if (gap := simplified(1 - statement.rate)) == ZERO:
        return Line(*bound, ".")
    contracting = Expr("<", letters["rho"], ONE)
    return Line(
        *bound,
        ". Where ",
        contracting,
        ", the last term is at most ",
        simplified(statement.offset / gap),
        ".",
    )
