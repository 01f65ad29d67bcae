"""A printed proof is read back from its plain text, and must say what the certificate says."""

import re

import pytest

from stepcert_proofs.kernel.lemma import facts
from stepcert_proofs.kernel.lemma.checker import cases
from stepcert_proofs.kernel.lemma.space import Space
from stepcert_proofs.language.expressions import Expr, replaced, symbol, total
from stepcert_proofs.language.lemma.parsing import parse
from stepcert_proofs.language.lemma.premises import premises
from stepcert_proofs.language.lemma.scope import Role, Scope

VARIED = [
    "sgd to the optimum",
    "proximal saga",
    "minibatch under interpolation",
    "Peaceman-Rachford contracts",
    "Point-SAGA step",
    "gradient descent, any step",
    "MARINA",
]


def printed_identities(text, space):
    """Each right side, with the names T1, ... written out, and the vectors said to be 0 before it."""
    scope = Scope(dict(space.scope.roles), space.scope.indices, dict(space.scope.steps), space.scope.coins)
    fresh, slacks, zeros = {}, {}, []

    def read(written, kind):
        return replaced(parse(written, scope, "the proof", kind), fresh)

    for line in re.sub(r"\n    \+", " +", text).splitlines():
        if line.startswith("Case"):
            zeros = []
        elif line.startswith("Write") and " = " in line:
            for name, rule in re.findall(r"(\w+) = (.+?)(?=(?:, | and )\w+ = |\.$)", line):
                scope.steps[name] = fresh[symbol(name)] = read(rule, "vector")
                scope.roles[name] = Role.VECTOR
        elif found := re.fullmatch(r"(?:By .*\), |No term .*, so )(.+) = 0(?: with probability 1)?\.", line):
            zeros.append(space.vector(read(found[1], "vector")))
        elif found := re.fullmatch(r"  ([TSRU]\d+) = (.+) >= 0\.", line):
            slacks[found[1]] = f"({found[2]})"
        elif found := re.fullmatch(r"  (?:Delta\d*|-.*norm2.*?) = (.+)\.", line):
            right = re.sub(r"\b[TSRU]\d+\b", lambda name: slacks.get(name[0], name[0]), found[1])
            yield read(right, "number"), {atom for zero in zeros if len(zero) == 1 for atom in zero}


def is_faithful(certificate, text):
    lemma, known = certificate.lemma, premises(certificate.lemma)
    identities = [
        i for _, c in cases(certificate.proof) for i in (*dict(c.vanishing).values(), *c.identities)
    ]
    sums = []
    for identity in identities:
        relations = [
            (weight, facts.stated(fact, known[fact.premise]).args) for weight, fact in identity.facts
        ]
        squares = (weight * Expr("norm2", vector) for weight, vector in identity.squares)
        sums.append(total([identity.constant, *(w * (b - a) for w, (a, b) in relations), *squares]))
    space = Space(lemma, sums)
    for certified, (printed, zeros) in zip(sums, printed_identities(text, space), strict=True):
        zeros |= {mean for atom in zeros for mean in space.atoms.mean({atom: space.one}, atom.sources)}
        for atom in space.expanded(space.number(certified - printed)):
            product = atom.parts[0] if atom.op == "mean" else atom
            if not zeros & set(product.parts):
                return False
    return True


def proof_of(result):
    return "\n".join(line.text for line in result.reasons())


@pytest.mark.parametrize("name", VARIED)
def test_the_printed_identity_is_the_certified_one(decided, name):
    result = decided(name)
    text = proof_of(result)
    assert is_faithful(result.certificate, text)
    assert not is_faithful(result.certificate, re.sub(r"(Delta\d* = )", r"\g<1>2*", text))


@pytest.mark.slow
def test_so_it_is_for_every_reference_lemma(claims, decided):
    proved = [result for result in map(decided, claims) if result]
    assert len(proved) > 60
    assert [r.label for r in proved if not is_faithful(r.certificate, proof_of(r))] == []


def test_a_proof_uses_the_users_names_and_names_each_inequality(decided):
    text = proof_of(decided("proximal saga"))
    assert "prox(" not in text and "By the optimality of the prox of h from " in text
    assert "By convexity of h at x1 and xs (A4)," in text and "compared with xs (A4)," in text
    assert "By the optimality condition (A5), f'(xs) + h'(xs) = 0." in text
    assert not re.search(r"\b0\*|\*0\b|E\(x1\)|certificate", text)


def test_an_implicit_step_without_a_name_gets_a_fresh_one(decided):
    text = proof_of(decided("Peaceman-Rachford contracts"))
    assert text.startswith("Write z1 = prox(") and text.count("prox(") == 4


def test_cases_and_what_vanishes_are_told(decided):
    text = proof_of(decided("minibatch under interpolation"))
    assert "so f'(xs, i) = 0 with probability 1." in text and "An average of B copies" in text
    text = proof_of(decided("gradient descent, any step"))
    assert "Case 1: " in text and "Case 2: " in text
    assert "Here max((1 - eta*m)^2, (1 - eta*L)^2) = (1 - eta*L)^2, since " in text


def test_json_lists_the_multipliers_with_no_zero_terms(decided):
    used = decided("proximal saga").to_json()["multipliers"]
    (prox,) = (item for item in used if item["fact"].startswith("the prox inequality"))
    assert prox["multiplier"] == "2" and "*0" not in prox["fact"]


def test_the_statement_does_not_call_a_draw_fixed(decided):
    lines = decided("proximal saga").statement()
    assert any(line.text.endswith("; the objects named earlier are not random.") for line in lines)
