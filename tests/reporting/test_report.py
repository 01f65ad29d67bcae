import json
import shlex
from pathlib import Path

import pytest

import stepcert

NAME = "<script>alert(1)</script> '$(x)"
CLAIMS = f"""
[[claim]]
name = "{NAME}"
family = "sgd-contraction"
assume = "convex-samples"
update = {{ x = "x + w/2 - eta*grad(x)", w = "w/2 - eta*grad(x)" }}
distance = "norm2(x + w) + 4*norm2(w)"
when = "eta <= 1/(12*L)"
rate = "1 - eta*m"

[[claim]]
name = "too long"
family = "sgd-contraction"
parameters = ["share_1"]
when = "0 < share_1 < 2 and eta <= 1/L"
rate = "1 - share_1*eta*m"
expect = "refuted"

[[claim]]
family = "q-contraction"
when = "eta <= 1/(1 - gamma)"
rate = "sqrt(1 - eta*(1 - gamma))"
expect = "refuted"
"""


@pytest.fixture(scope="module")
def paper(tmp_path_factory):
    return stepcert.report(tmp_path_factory.mktemp("paper"), replications=16)


@pytest.fixture
def claims(tmp_path):
    (tmp_path / "my.claims.toml").write_text(CLAIMS)
    return tmp_path / "my.claims.toml"


def assert_well_set(page, width):
    page.evaluate("document.querySelectorAll('details').forEach(part => part.open = true)")
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    assert not [formula for formula in page.locator("math").all_text_contents() if "\\" in formula]
    fraction = page.locator("mfrac").first
    above, below = (fraction.locator("> *").nth(i).bounding_box() for i in (0, 1))
    assert above["y"] + above["height"] <= below["y"]
    targets = set(page.eval_on_selector_all("[id]", "all => all.map(part => '#' + part.id)"))
    assert set(page.eval_on_selector_all("a", "all => all.map(a => a.getAttribute('href'))")) <= targets


@pytest.mark.browser
def test_the_report_on_the_paper(paper, open_offline):
    assert all(found == expected for found, expected in paper.verdicts)
    for width in (1200, 380):
        page = open_offline(paper.path, width)
        assert page.locator("h2").first.inner_text() == "Findings"
        assert_well_set(page, width)
    assert page.locator(".graph rect").count() == len(paper.verdicts)
    assert page.locator(".graph a.refuted .name").all_text_contents() == ["lemma-B.3"]
    assert page.locator("table.cells td:has(.printed)").count() == 498
    assert page.eval_on_selector_all("img", "all => all.map(image => image.naturalWidth > 0)") == [True] * 4
    lemma = page.locator('[id="lemma-B.3"]').inner_text()
    assert "5/4" in lemma and "stepcert check lemma-B.3" in lemma


@pytest.mark.browser
def test_a_name_stays_text(claims, tmp_path, open_offline):
    page = open_offline(stepcert.report(tmp_path / "out", claims).path, 380)
    assert_well_set(page, 380)
    assert page.locator("script").count() == 0
    assert page.locator("#claim-1 h3").inner_text() == f"proved {NAME}"
    assert shlex.split(page.locator("#claim-1 .command").inner_text())[-1] == f"--only={NAME}"


def test_the_command_offers_a_repair_and_keeps_folders_private(cli, claims, tmp_path):
    for _ in range(2):
        run = cli("report", claims, "--out", tmp_path / "a" / "b", "--json")
        assert run.exit_code == 0
    html = Path(json.loads(run.stdout)["path"]).read_text(encoding="utf-8")
    assert html.count("Repair.") == 1 and str(tmp_path) not in html


def test_an_unexpected_verdict_is_reported_and_exits_1(cli, claims, tmp_path):
    claims.write_text(CLAIMS.replace('expect = "refuted"', ""))
    run = cli("report", claims, "--out", tmp_path)
    assert run.exit_code == 1
    assert "Expected proved." in Path(run.stdout.strip()).read_text(encoding="utf-8")


def test_nothing_else_is_overwritten_or_half_written(cli, claims, tmp_path):
    (tmp_path / "report.html").write_text("mine")
    assert "lacks the seal of a report" in cli("report", claims, "--out", tmp_path).stderr
    assert (tmp_path / "report.html").read_text() == "mine"
    assert "is a file" in cli("report", "--out", claims).stderr
    assert "leave them out" in cli("report", claims, "--out", tmp_path / "new", "--replications", 5).stderr
    claims.write_text(CLAIMS.replace("eta <= 1/L", "eta < 0"))
    assert cli("report", claims, "--out", tmp_path / "new").exit_code == 2
    assert not (tmp_path / "new").exists()
