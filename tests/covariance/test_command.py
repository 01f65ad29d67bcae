"""`stepcert covariance`, and the files that it reads."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from stepcert import LinearSA, read_model
from stepcert.reading import npz

JORDAN = Path(__file__).parents[2] / "examples" / "jordan.model.toml"
X, Y = np.array([[1, 0.5], [2, 1], [0, 3], [1, 1.5]]), np.array([1, 4, 2, 2])
TABLE = "a,y,b\n1,1,0.5\n2,4,1\n0,2,3\n1,2,1.5\n"


@pytest.fixture
def file(tmp_path):
    def write(name, text):
        (tmp_path / name).write_text(text, encoding="utf-8")
        return tmp_path / name

    return write


@pytest.fixture
def document(cli):
    def run(*arguments, code=0, **options):
        result = cli("covariance", *arguments, "--json", **options)
        assert result.exit_code == code, result.output
        return json.loads(result.stdout)

    return run


def test_json_holds_what_python_gives(document):
    found = document(JORDAN, "--eta", "1/3", "--exact", "--lag", 2, "--steps", 50, "--start", "1,-1/2")
    model = read_model(JORDAN)
    assert (found["stable"], found["max_step"]) == (True, model.max_step())
    assert_allclose(found["stationary_covariance"], model.stationary_covariance(1 / 3))
    assert_allclose(found["long_run_covariance"], model.long_run_covariance(1 / 3))
    assert_allclose(found["lag_covariances"]["2"], model.lag_covariance(1 / 3, 2))
    assert_allclose(found["average"]["bias"], model.average(1 / 3, 50, [1, -0.5]).bias)
    assert (found["exact"]["eta"], found["exact"]["theta_star"]) == ("1/3", ["1/2", "0"])


def test_without_a_step_there_is_only_the_limit(cli, document, file):
    path = file("m.toml", "design = 5")
    found = document(path)
    assert found["max_step"] == pytest.approx(2 / 7)
    assert found["stable"] is found["stationary_covariance"] is found["long_run_covariance"] is None
    assert "η < 2/7\nAdd --eta" in cli("covariance", path, "--exact").stdout


def test_best_step(cli, document):
    found = document(JORDAN, "--steps", 100)
    assert found["eta"] == found["best_step"] == read_model(JORDAN).best_step(100)
    assert "is best for the average of 100 steps" in cli("covariance", JORDAN, "--steps", 100).stdout


@pytest.mark.parametrize(
    ("text", "options", "limit", "reason"),
    [
        ("A = 1\nsigma_star = 1", ["--eta", 3], 2, "only for eta < 2"),
        ("A = -1\nb = 1", [], 0, "may be meant"),
        ("A = -1\nb = 1", ["--steps", 10], 0, "no step size is stable"),
    ],
)
def test_unstable_exits_1_with_the_limit(cli, document, file, text, options, limit, reason):
    path = file("m.toml", text)
    found = document(path, *options, code=1)
    assert (found["stable"], found["max_step"], found["stationary_covariance"]) == (False, limit, None)
    assert reason in cli("covariance", path, *options).stdout


def test_text_has_every_part(cli, tmp_path):
    options = "--eta 1/4 --exact --lag 1 --steps 100 --simulate --replications 8 --plot".split()  # noqa: SIM905
    text = cli("covariance", JORDAN, *options, tmp_path / "variance.svg").stdout
    for part in ("25/219", "Covariance at lag 1", "The average of 100 steps", "standard error", "uᵀPu"):
        assert part in text
    assert "<svg" in (tmp_path / "variance.svg").read_text(encoding="utf-8")
    assert "rare long excursions" not in text
    assert "rare long excursions" in cli("covariance", JORDAN, "--eta", 1, "--simulate").stdout


def test_large_model_is_shown_by_its_diagonal(cli, file):
    path = file("m.toml", "design = 70")
    text = cli("covariance", path, "--eta", 0.01, "--lag", 1).stdout
    assert "and 10 more coordinates" in text
    assert "uᵀPu" not in text
    assert "1 − 0.0128" in cli("covariance", path, "--eta", 0.01, "--contraction").stdout


def test_an_ill_conditioned_rate_fails_only_if_asked_for(document, tmp_path):
    np.savez(tmp_path / "m.npz", A=np.eye(30) + np.eye(30, k=1), sigma_star=np.eye(30))
    assert "contraction" not in document(tmp_path / "m.npz", "--eta", 1.9)
    assert "ill-conditioned" in document(tmp_path / "m.npz", "--eta", 1.9, "--contraction", code=2)["error"]


@pytest.mark.parametrize("d", [2, 12])
def test_plot_draws_the_variances_up_to_the_limit(d):
    steps, variances = LinearSA.from_gaussian_regression(d).plot().axes[0].lines[0].get_data()
    assert_allclose(variances, steps / (2 - steps * (d + 2)))
    assert steps[-1] > 0.98 * 2 / (d + 2)


def test_npz_and_loosely_spelled_keys(tmp_path, file):
    np.savez(tmp_path / "m.npz", A=[1, 3], b=[0, 1], weights=[3, 1], version=1)
    for path in (tmp_path / "m.npz", file("m.TOML", 'a = [1, 3]\nB = [0, 1]\nWeights = ["3/4", 0.25]')):
        assert (read_model(path).max_step(), read_model(path).theta_star.item()) == pytest.approx((1, 1 / 6))


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ([], lambda: LinearSA.from_table(X, Y)),
        (["--intercept"], lambda: LinearSA.from_table(X, Y, intercept=True)),
        (["--ignore", "A"], lambda: LinearSA.from_table(X[:, 1], Y)),
        (["--column", "b", "--column", "a"], lambda: LinearSA.from_table(X[:, ::-1], Y)),
        (["--weights", "b"], lambda: LinearSA.from_table(X[:, 0], Y, X[:, 1])),
    ],
)
def test_table_options(document, file, options, expected):
    found = document(file("t.csv", TABLE), "--target", "y", "--eta", 0.05, *options)
    assert_allclose(found["long_run_covariance"], expected().long_run_covariance(0.05))


def test_table_as_a_spreadsheet_saves_it(document, file):
    saved = "\ufeffTrial 4\r\n\r\nA;Y;B\r\n1;1;0,5\r\n2;4;1\r\n0;2;3\r\n1;2;1,5\r\n"
    clean = document("-", "--target", "y", input=TABLE)
    assert document(file("t.csv", saved), "--target", "y")["theta_star"] == clean["theta_star"]


@pytest.mark.parametrize(
    ("name", "text", "options", "message"),
    [
        ("m.toml", "A = [1/2]", [], "fractions quoted"),
        ("m.toml", "A = 1", [], "it holds 'A', but a model needs A and b"),
        ("m.toml", "A = 1\nb = 1\nweight = 1", [], "'weight' has no meaning"),
        ("m.toml", "A = 1\na = 2\nb = 1", [], "differ only in letter case"),
        ("m.toml", "version = 2\nA = 1\nb = 1", [], "its version is 2"),
        ("m.toml", "A = nan\nb = 1", [], "must be finite"),
        ("m.toml", "A = {x = 1}\nb = 1", [], "must be real numbers"),
        ("m.toml", "design = 2", ["--target", "y"], "leave out --target"),
        ("m.toml", "design = 2", ["--eta", "fast"], "eta is 'fast'"),
        ("m.toml", "design = 2", ["--simulate"], "add --eta"),
        ("m.toml", "design = 2", ["--start", "1,1"], "add --steps"),
        ("m.toml", "design = 2", ["--plot", "a.txt"], "end the name in .png"),
        ("m.npz", "A = 1", [], "numpy.savez"),
        ("t.csv", TABLE, [], "--target; it has a, y, b"),
        ("t.csv", TABLE, ["--target", "z"], "no column 'z'"),
        ("t.csv", TABLE.replace("2,4", "2,"), ["--target", "y"], "empty"),
        ("t.csv", "y\n1\n2\n", ["--target", "y"], "no column but the target"),
        ("t.csv", "a,b,y\n1,2,0\n2,4,1\n3,6,1\n", ["--target", "y"], "'a', 'b' are collinear"),
        ("t.csv", "a,sex,y\n1,f,0\n2,m,1\n", ["--target", "y"], "'sex' holds no numbers"),
        ("t.csv", TABLE, ["--target", "y", "--column", "y"], "take it out of --column"),
    ],
)
def test_bad_input_exits_2(document, file, name, text, options, message):
    assert message in document(file(name, text), *options, code=2)["error"]


def test_text_column_can_be_ignored(document, file):
    found = document(file("t.csv", "a,sex,y\n1,f,2\n2,m,4\n"), "--target", "y", "--ignore", "sex")
    assert (found["names"], found["theta_star"]) == (["a"], [2])


def test_npz_is_never_unpickled_and_has_a_size_limit(document, tmp_path, monkeypatch):
    np.savez(tmp_path / "m.npz", A=np.array([{}], object), b=[1])
    assert "numeric arrays" in document(tmp_path / "m.npz", code=2)["error"]
    monkeypatch.setattr(npz, "MOST_BYTES", 100)
    assert "its arrays take over" in document(tmp_path / "m.npz", code=2)["error"]


def test_ignored_columns_are_not_read(file):
    path = file("t.csv", "a,b,ab,y\n1,2,,3\n2,1,4,1\n0,5,0A,2\n")
    assert read_model(path, "y", ignore="ab").names == ("a", "b")


def test_row_numbers_are_no_feature(cli, document, file):
    path = file("t.csv", "index,a,y\n0,1.5,3\n1,2,1\n2,0.5,2\n")
    assert "only to number the rows" in cli("covariance", path, "--target", "y").stderr
    assert document(path, "--target", "y", "--column", "index")["names"] == ["index"]


def test_a_mistake_in_the_options_gives_json_too(cli):
    run = cli("covariance", "model.toml", "--steps", "many", "--json")
    assert run.exit_code == 2 and "--steps" in json.loads(run.stdout)["error"]


def test_a_table_that_could_be_read_in_two_ways_is_read_as_told(cli, document, file):
    path = file("marks.csv", "a;y\n1,500;3\n2,250;4\n")
    assert "--decimal" in cli("covariance", path, "--target", "y").output
    for mark, a in ((",", [1.5, 2.25]), (".", [1500, 2250])):
        found = document(path, "--target", "y", "--decimal", mark)
        assert_allclose(found["theta_star"], np.dot(a, [3, 4]) / np.dot(a, a))

    path = file("numbered.csv", "7,8\n1,2\n2,4\n")
    assert_allclose(document(path, "--target", "8", "--header")["theta_star"], 2)
    assert_allclose(document(path, "--target", "x2", "--no-header")["theta_star"], 66 / 54)
    assert "it has 7, 8" in cli("covariance", path, "--header").output
    assert "options for tables" in cli("covariance", JORDAN, "--no-header").output


def test_a_sheet_can_be_chosen(document, tmp_path):
    path, a = tmp_path / "fits.xlsx", np.array([3, 1, 4, 1, 5, 9])
    with pd.ExcelWriter(path) as book:
        for name, slope in (("first", 2), ("second", -3)):
            pd.DataFrame({"a": a, "y": slope * a}).to_excel(book, sheet_name=name, index=False)
    assert_allclose(document(path, "--target", "y")["theta_star"], 2)
    assert_allclose(document(path, "--target", "y", "--sheet", "second")["theta_star"], -3)
