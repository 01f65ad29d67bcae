"""Reading the name of a class and its constant: smooth(L), or L-smooth."""

from collections.abc import Mapping

from stepcert_proofs.language import suggestions
from stepcert_proofs.language.expressions import ONE, Expr
from stepcert_proofs.language.lemma.parsing import LemmaParser
from stepcert_proofs.language.lemma.scope import Role
from stepcert_theory.classes import CLASSES, Class

_SYNONYMS = {
    "lipschitz_gradient": "smooth",
    "lipschitz_gradients": "smooth",
    "lipschitz_smooth": "smooth",
    "lipschitz_continuous": "lipschitz",
    "co_coercive": "cocoercive",
}
# Papers differ on what these mean, or the language needs no such line.
_ADVICE = {
    (Role.FUNCTION, "lipschitz"): "write {} has bounded_gradients(c) if its values are Lipschitz, and "
    "{} is smooth(c) if its gradient is",
    (Role.FUNCTION, "differentiable"): "leave it out: each function has a gradient or a chosen subgradient",
    (
        Role.FUNCTION,
        "proper",
    ): "write {} is convex: a function is finite, and a constraint is one of the sets",
    (
        Role.FUNCTION,
        "closed",
    ): "write {} is convex: a function is finite, and a constraint is one of the sets",
    (Role.OPERATOR, "maximal"): "write {} is monotone: a resolvent that a step uses is taken to exist",
    (Role.OPERATOR, "firmly"): "write {} is cocoercive(1)",
    (Role.FUNCTION, "unbiased"): "leave it out: {} is the mean of its samples",
    (Role.OPERATOR, "unbiased"): "leave it out, since {} is the mean of its samples; for a compressor, write "
    "{} is unbiased_compressor(c)",
}


def read_class(parser: LemmaParser, subject: str, of_the_gradient: bool) -> tuple[Class, Expr | None]:
    role, first = parser.scope.roles[subject], parser.next
    catalogue = CLASSES["function" if role == Role.FUNCTION else "operator"]
    constant, name = _leading_constant(parser, catalogue), _name(parser)
    if of_the_gradient:
        if name != "lipschitz":
            parser.fail(first, "a class is one of the function", f"write it as in {subject} is smooth(L)")
        name = "smooth"
    if (role, name, constant) == (Role.OPERATOR, "nonexpansive", None):
        return catalogue["lipschitz"], ONE
    if name not in catalogue:
        problem = f"no class of {role}s is called {name or parser.next.text!r}"
        parser.fail(first, problem, _mend(subject, role, name, catalogue))
    entry = catalogue[name]
    if not entry.has_constant:
        if constant or parser.next.text == "(":
            parser.fail(first if constant else parser.next, f"{entry.name} has no constant", "remove it")
    elif not constant:
        parser.expect("(", f"{entry.name}(c)")
        constant = parser.of_kind("scalar")
        parser.expect(")", f"{entry.name}(c)")
    elif "{c}-" not in entry.sentence and name != "pl":
        mend = f"write {entry.name}(c), which means {entry.definition[-1].text}"
        parser.fail(first, "papers differ on this constant, which may be squared or inverted", mend)
    return entry, constant


def _leading_constant(parser: LemmaParser, catalogue: Mapping[str, Class]) -> Expr | None:
    token = parser.next
    is_parameter = (
        parser.scope.roles.get(token.text) == Role.PARAMETER and token.text.lower() not in catalogue
    )
    if not (is_parameter or token.kind == "number" or token.text in ("(", "sqrt")):
        return None
    alone = token.text != "(" and parser.tokens[parser.position + 1].kind == "name"
    if alone and token.text == "a":  # the article
        return None
    return parser.checked(parser.value(parser.atom() if alone else parser.product(), token), "scalar", token)


def _name(parser: LemmaParser) -> str:
    words = []
    while parser.next.kind in ("name", "number") or parser.next.text in ("-", "in"):
        words.append(parser.next.text.lower())
        parser.position += 1
    name = "_".join(word for word in words if word not in ("-", "a", "an", "function", "operator"))
    return _SYNONYMS.get(name, name)


def _mend(subject: str, role: Role, name: str, catalogue: Mapping[str, Class]) -> str:
    head, _, rest = name.partition("_")
    for (about, start), advice in _ADVICE.items():
        if about == role and name.startswith(start):
            return advice.replace("{}", subject)
    if rest in catalogue and catalogue[rest].has_constant:
        return f"if {head} is its constant, declare that under parameters"
    forms = {key: entry.name + "(c)" * entry.has_constant for key, entry in catalogue.items()}
    near = suggestions.nearest(name, forms)
    return f"write {subject} is {forms[near]}" if near else f"choose from {', '.join(forms.values())}"
