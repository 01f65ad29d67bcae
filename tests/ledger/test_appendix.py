"""The verdict on each step of sections A and B, written down apart from the ledger's own expectations."""

import json
from fractions import Fraction

import pytest

import stepcert
from stepcert_proofs.kernel.checker import check_certificate, check_implication
from stepcert_proofs.kernel.lemma.certificate import LemmaCertificate, check_lemma
from stepcert_proofs.kernel.matrices.checker import accepts
from stepcert_proofs.kernel.matrices.identity import MatrixIdentity
from stepcert_proofs.ledger import mixtures
from stepcert_proofs.search.inequality import InequalityResult
from stepcert_theory.assumptions import TRUSTED_BASE

# The steps of the appendix in the order of reading: what it does, the entry that covers it, the verdict.
STEPS = [
    ("A.1: the theorem as restated", "A.1/printed", "refuted"),
    ("A.1: projections are centred", "theorem-2.1/projection", "unchecked"),
    ("A.1: projections keep the growth", "theorem-2.1/projected-growth", "unchecked"),
    ("A.1: Cramér–Wold", "theorem-2.1/cramer-wold", "gap"),
    ("A.1: a fixed start", "theorem-2.1/fixed-start", "gap"),
    ("A.2: reduction to scalars", "proposition-2.1/coordinates", "proved"),
    ("A.2: orders of W", "proposition-2.1/order", "cited"),
    ("A.2: geometric decay", "proposition-2.1/decay", "proved"),
    ("A.2: duality", "proposition-2.1/duality", "cited"),
    ("A.2: geometric sum", "proposition-2.1/geometric-sum", "proved"),
    ("A.2: the final bound", "proposition-2.1/bound", "proved"),
    ("A.3: existence", "3.1/existence", "cited"),
    ("A.3: i.i.d. entries", "3.1/independent-entries", "gap"),
    ("A.3: left side of (18)", "equation-18", "proved"),
    ("A.3: Σ*", "18/printed-noise", "refuted"),
    ("A.3: unique solution", "18/uniqueness", "proved"),
    ("A.3: lag recursion", "long-run-covariance/lags", "proved"),
    ("A.3: Neumann sum", "long-run-covariance/series", "proved"),
    ("A.3: last line", "long-run-covariance", "proved"),
    ("A.3: Hurwitz", "3.1/hurwitz-sign", "gap"),
    ("A.3: contraction", "3.1/contraction", "refuted"),
    ("A.3: the FCLT follows", "3.1/conclusion", "gap"),
    ("A.4: completeness", "3.2/completeness", "cited"),
    ("A.4: coupling", "3.2/coupling", "proved"),
    ("A.4: Cauchy sequence", "3.2/cauchy", "proved"),
    ("A.4: the limit is stationary", "3.2/stationarity", "gap"),
    ("A.4: uniqueness", "3.2/uniqueness", "gap"),
    ("A.4: stationary identity", "3.2/stationary-step", "proved"),
    ("A.4: the factor (1 − ηm)²", "B.1/gradient-step", "proved"),
    ("A.4: moment bounds", "3.2/moment", "proved"),
    ("A.4: FCLT", "3.2", "supported"),
    ("A.5: coupling", "3.3/coupling", "proved"),
    ("A.5: growth in one step", "3.3/growth", "refuted"),
    ("A.5: induction", "3.3/bound", "proved"),
    ("A.5: stationarity and uniqueness", "3.3/stationarity", "gap"),
    ("A.5: order of the error", "3.3/error-order", "cited"),
    ("A.5: f is in L²", "3.3/second-moment", "gap"),
    ("A.5: FCLT", "3.3", "supported"),
    ("B.1: (19)", "B.1", "proved"),
    ("B.1: expansion", "B.1/expansion", "proved"),
    ("B.1: T₁", "B.1/gradient-step", "proved"),
    ("B.1: T₂, trace", "B.1/noise-trace", "proved"),
    ("B.1: T₂, the term in r", "B.1/noise-split", "proved"),
    ("B.1: T₃", "B.1/cross-term", "proved"),
    ("B.1: absorption", "B.1/absorption", "proved"),
    ("B.1: induction", "B.1/induction", "proved"),
    ("B.2: (20)", "B.2", "proved"),
    ("B.2: (21)", "B.2/wasserstein", "proved"),
    ("B.2: expansion", "B.2/expansion", "proved"),
    ("B.2: T₁", "B.2/gradient-step", "proved"),
    ("B.2: T₂", "B.2/noise", "proved"),
    ("B.2: T₃", "B.2/cross-term", "proved"),
    ("B.2: threshold", "B.2/threshold", "proved"),
    ("B.3: (22)", "B.3", "refuted"),
    ("B.3: (23)", "B.3/wasserstein", "refuted"),
    ("B.3: “process (14)”, a slip named in the note", "B.3/wasserstein", "refuted"),
    ("B.3: rewards cancel", "B.3/difference", "proved"),
    ("B.3: pulling out 1 − η", "B.3/pull-out", "refuted"),
    ("B.3: difference of maxima", "B.3/max-inequality", "refuted"),
    ("B.3: last inequality", "B.3/last-inequality", "proved"),
    ("experiments: linear regression", "3.2/linear-experiments", "gap"),
    ("experiments: logistic regression", "3.2/logistic-experiments", "gap"),
    ("experiments: Q-learning", "3.3/grid-world", "gap"),
]


@pytest.mark.parametrize(("step", "label", "verdict"), STEPS, ids=[step for step, *_ in STEPS])
def test_each_step_has_its_verdict(ledger, step, label, verdict):
    assert ledger[label].verdict == verdict, ledger[label].reason


def test_the_main_results(ledger):
    assert {entry.label: (entry.verdict, *entry.checked_by) for entry in ledger.main_results} == {
        "theorem-A.1": ("cited",),
        "theorem-2.1": ("supported", "simulation"),
        "proposition-2.1": ("supported", "simulation"),
        "equation-18": ("proved", "certificate"),
        "long-run-covariance": ("proved", "certificate"),
        "theorem-3.1": ("supported", "simulation"),
        "theorem-3.2": ("supported", "simulation"),
        "theorem-3.3": ("supported", "simulation"),
        "lemma-B.1": ("proved", "certificate"),
        "lemma-B.2": ("proved", "certificate"),
        "lemma-B.3": ("refuted", "replay"),
    }
    assert ledger["B.3/repaired"].checked_by == ("certificate",)
    assert all("theorem-A.1" in ledger[f"theorem-{n}"].rests_on for n in ("2.1", "3.1", "3.2", "3.3"))
    assert not any(ledger[label].rests_on for label in ("B.1", "B.2", "B.3/repaired", "18"))
    assert ledger.surprises == ()


@pytest.mark.parametrize(
    ("label", "actual", "claimed"),
    [
        ("B.3", "5/4", "1/4"),
        ("B.3/max-inequality", "3/4", "1/2"),
        ("B.3/pull-out", "1/2", "-1/2"),
        ("3.3/growth", "5", "5/2"),
        ("3.3/step-range", "5/4", "1"),
        ("3.1/contraction", "101/50", "2"),
        ("18/printed-noise", "2/11", "0"),
        ("A.1/printed", "4", "5/2"),
    ],
)
def test_the_numbers_of_the_counterexamples(ledger, label, actual, claimed):
    example = ledger[label].counterexample.to_json()
    assert (example["actual"], example["claimed"]) == (actual, claimed)


def test_the_json_of_b3_is_enough_to_replay_it(ledger):
    example = json.loads(json.dumps(ledger["B.3"].to_json()))["counterexample"]
    eta, gamma = (Fraction(example["parameters"][name]) for name in ("eta", "gamma"))
    starts = [list(map(Fraction, table)) for table in example["instance"]["starts"]]
    ends = [[(1 - eta) * value + eta * gamma * max(table) for value in table] for table in starts]
    before, after = (max(abs(a - b) for a, b in zip(*pair, strict=True)) for pair in (starts, ends))
    assert 0 < eta < 1 / (1 - gamma)
    assert after == Fraction(example["actual"]) > (1 - eta + eta * gamma) * before


def test_each_proved_entry_has_certificates_that_the_checker_accepts_again(ledger):
    for entry in (entry for entry in ledger if entry.verdict == "proved"):
        assert entry.evidence, entry
        assert all(ledger[label].verdict in ("proved", "cited") for label in entry.depends_on), entry
        assert set(entry.trusts) <= set(TRUSTED_BASE), entry
        for item in entry.evidence:
            if isinstance(item.source, MatrixIdentity):
                assert accepts(item.source, item.certificate), entry
            elif isinstance(item.source, InequalityResult):
                check_implication(item.source.implication, item.certificate)
            elif isinstance(item.certificate, LemmaCertificate):
                check_lemma(item.certificate)
            else:
                check_certificate(item.certificate)


def test_the_lemmas_start_from_the_assumptions_on_the_loss(ledger):
    families = {"B.1": "sgd-moment", "B.2": "sgd-contraction", "B.3/repaired": "q-contraction"}
    for label, family in families.items():
        assert ledger[label].evidence[0].certificate.claim.family == family
    assert any("induction step" in item.summary for item in ledger["B.1"].evidence)


# These entries are themselves statements about numbers, or about one entry of a table under the update.
ABOUT_NUMBERS = {
    *("theorem-3.3/growth/repaired", "theorem-3.3/second-moment/repaired"),
    *(f"lemma-B.1/{step}" for step in ("noise-split", "absorption", "induction", "threshold")),
    *(f"lemma-B.2/{step}" for step in ("threshold", "stability")),
    *(f"lemma-B.3/{step}" for step in ("difference", "pull-out/repaired", "max-inequality/repaired")),
    "lemma-B.3/last-inequality",
}


def test_an_entry_with_only_scalar_certificates_says_so(ledger):
    scalar = {
        entry.label
        for entry in ledger
        if entry.standing == "proved" and all(isinstance(e.source, InequalityResult) for e in entry.evidence)
    }
    assert scalar == ABOUT_NUMBERS
    assert not any(entry.arithmetic_only for entry in ledger.main_results)


@pytest.mark.parametrize(
    "label",
    ["B.1/cross-term", "B.2/cross-term", "B.2/noise", "B.2/wasserstein", "3.2/stationary-step", "3.2/moment"],
)
def test_steps_about_vectors_are_lemmas(ledger, label):
    assert ledger[label].standing == "proved"
    assert ledger[label].evidence[0].certificate.claim.family == "lemma"


def test_the_step_that_breaks_b3_is_its_cause(ledger):
    cause = ledger[ledger["B.3"].breaks_at]
    assert (cause.label, cause.caused_by) == ("lemma-B.3/pull-out", None)


def test_errors_have_checked_repairs_and_gaps_have_mends(ledger):
    assert len(ledger.errors) == 6
    for entry in ledger:
        if entry.verdict == "refuted":
            wanted = "cited" if entry.label == "theorem-A.1/printed" else "proved"
            assert entry.repair and ledger[entry.repaired_by].verdict == wanted, entry
        if entry.verdict == "gap":
            assert entry.repair and entry.note, entry


def test_a_refutation_does_not_spread(ledger):
    assert all(ledger[label].verdict != "refuted" for entry in ledger for label in entry.depends_on)
    assert "lemma-B.3/repaired" in ledger["B.3/induction"].depends_on


def test_verdicts_that_need_the_main_text_say_how_it_is_read(ledger):
    for label in ("A.1/printed", "18/printed-noise", "3.1/contraction", "3.1/hurwitz-sign", "3.3/step-range"):
        assert "main text" in ledger[label].reading


def test_two_of_the_five_regressions_meet_the_step_conditions(ledger):
    assert ledger["3.2/linear-experiments"].evidence[0].summary.startswith("2 of the 5")


def test_no_formula_is_left_unfilled(ledger):
    for entry in ledger:
        assert "[[" not in "".join(
            (entry.statement, entry.latex, entry.note, entry.repair, *entry.assumptions)
        )


def test_the_exact_instance_is_stable_and_agrees_with_the_solver():
    instance = mixtures.lopsided()
    A, b = ([[*map(float, part)] for part in parts] for parts in zip(*instance.samples, strict=True))
    model = stepcert.LinearSA.from_samples([[row[:2], row[2:]] for row in A], b)
    step = float(instance.step)
    assert step < model.max_step()
    assert [*model.long_run_covariance(step).flat] == pytest.approx(
        [*map(float, instance.long_run_covariance)]
    )


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(1, 51))
def test_the_verdicts_do_not_depend_on_the_seed(seed):
    assert stepcert.check(seed=seed).surprises == ()
