"""A family's counterexample gives all that is needed to check it on paper."""

import re
from fractions import Fraction

import stepcert


def story(batch):
    result = stepcert.verify("sgd-contraction", batch=str(batch), when="eta <= 1/L", rate="(1 - eta*m)^2")
    return result.counterexample, "\n".join(result.counterexample.lines())


def test_the_outcomes_of_a_minibatch_add_up_to_the_stated_mean():
    example, told = story(3)
    found = re.findall(r"With probability (\S+) that mean is \S+, and the first moves to x = (\S+)\.", told)
    outcomes = [(Fraction(chance), Fraction(end)) for chance, end in found]
    assert len(outcomes) == 4
    assert sum(chance for chance, _ in outcomes) == 1
    assert sum(chance * end**2 for chance, end in outcomes) == example.actual


def test_a_large_minibatch_is_given_by_its_mean_and_variance():
    example, told = story(50)
    mean, variance = map(Fraction, re.search(r"the mean (\S+) and the variance (\S+)\.", told).groups())
    eta, start = example.parameters["eta"], Fraction(example.instance["starts"][0]["x"])
    assert start**2 * ((1 - eta * mean) ** 2 + eta**2 * variance) == example.actual


def test_the_update_of_q_learning_is_shown():
    result = stepcert.verify("q-contraction", when="eta < 1/(1 - gamma)", rate="1 - eta + eta*gamma")
    assert "Q+ = (1 - eta)*Q + eta*gamma*max(Q)" in result.explanation
