import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from stepcert.reading.numerals import parse


def one_a_line(cells):
    return parse("".join(f"{cell}\n" for cell in cells).encode(), 1, [0], ",", ".")


@pytest.mark.parametrize("form", ["{!r}", "{:.17g}", "{:.18e}", "{:.6E}", "{:.15g}"])
def test_each_number_gets_the_nearest_double(form):
    random = np.random.default_rng(0)
    powers = np.concatenate([random.integers(-220, -1, 10_000), random.integers(-5, 5, 10_000), [40, 200]])
    cells = [form.format(x) for x in (random.standard_normal(len(powers)) * 10.0**powers).tolist()]
    assert one_a_line(cells)[:, 0].tolist() == list(map(float, cells))


@given(
    st.lists(st.from_regex(r"-?[0-9]{0,22}\.?[0-9]{0,22}([eE][-+]?[0-9]{0,5})?", fullmatch=True), max_size=40)
)
def test_a_cell_is_read_as_python_reads_it_or_given_up(cells):
    for cell in filter(None, cells):
        if (block := one_a_line([cell])) is not None:
            assert block[0, 0].hex() == float(cell).hex()


@pytest.mark.parametrize(
    "cell",
    [
        "-",
        ".",
        "1e",
        "1e+",
        "1.2.3",
        "1 2",
        "1x",
        "nan",
        "1e999",
        "9007199254740993",
        "1" * 20,
        "1,2",
        "1\r2",
        "é",
    ],
)
def test_what_is_not_plain_or_is_a_tie_is_given_up(cell):
    assert one_a_line(["1", cell, "2"]) is None


def test_gaps_padding_and_unread_columns():
    block = parse(b"x y; 1,5;\r\nz;-0,00000000000000000000125;2\n", 3, [2, 1], ";", ",")
    np.testing.assert_array_equal(block, [[np.nan, 1.5], [2, -1.25e-21]])
    assert parse(b"1;2;3\n1;2\n", 3, [0], ";", ",") is None
