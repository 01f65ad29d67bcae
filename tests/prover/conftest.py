import pytest


@pytest.fixture
def hard_claim():
    """True, by the inequality of the means, but far beyond the search."""
    squares = " + ".join(f"{name}^6" for name in "abcefg")
    return {
        "parameters": "a b c e f g",
        "when": "eta <= m/L^2",
        "rate": f"1 - eta*m + {squares} - 6*a*b*c*e*f*g",
    }
