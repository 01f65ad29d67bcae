import json
import shlex
import shutil
import subprocess
import unicodedata
from collections import Counter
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

[[claim]]
name = "proximal SGD"
source = "<b>after nobody</b>"
family = "lemma"
parameters = ["m", "L"]
find = ["c"]
given = "0 < m <= L"
functions = ["f", "h"]
vectors = ["x", "xs"]
draws = ["i"]
assume = [
    "f is strongly_convex(m)", "each sample of f is convex, smooth(L)", "h is convex", "xs minimizes f + h"
]
steps = ["x1 = prox(h, eta, x - eta*f'(x, i))"]
when = "eta <= 1/(2*L)"
show = "E(norm2(x1 - xs)) <= (1 - eta*m)*norm2(x - xs) + c*E(norm2(f'(xs, i) - f'(xs)))"

[[claim]]
name = "descent"
family = "lemma"
parameters = ["L"]
given = "L > 0"
functions = ["f"]
vectors = ["x"]
assume = ["f is smooth(L)"]
steps = ["x1 = x - eta*f'(x)"]
when = "eta <= 2/L"
show = "f(x1) <= f(x) - eta/2*norm2(f'(x))"
expect = "refuted"
"""
A4_TEXT_WIDTH = 672  # pixels: 210 mm less two margins of 16 mm
STICKING_OUT = """all => all.filter(formula => formula.getBoundingClientRect().right >
    formula.closest('p, dd, td, summary, h3, figcaption').getBoundingClientRect().right + 1
).map(f => f.textContent)"""
PRINTED_TEXT = """() => {
    const copy = document.querySelector('main').cloneNode(true)
    copy.querySelectorAll('.on-screen, title').forEach(part => part.remove())
    return copy.textContent
}"""


@pytest.fixture(scope="module")
def paper(tmp_path_factory):
    return stepcert.report(tmp_path_factory.mktemp("paper"), replications=16)


@pytest.fixture
def claims(tmp_path):
    (tmp_path / "my.claims.toml").write_text(CLAIMS)
    return tmp_path / "my.claims.toml"


@pytest.fixture(scope="module")
def report_on_claims(tmp_path_factory):
    folder = tmp_path_factory.mktemp("claims")
    (folder / "my.claims.toml").write_text(CLAIMS)
    return stepcert.report(folder, folder / "my.claims.toml")


def assert_well_set(page, width):
    page.evaluate("document.querySelectorAll('details').forEach(part => part.open = true)")
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    assert page.eval_on_selector_all("math", STICKING_OUT) == []
    assert not [formula for formula in page.locator("math").all_text_contents() if "\\" in formula]
    fraction = page.locator("mfrac").first
    above, below = (fraction.locator("> *").nth(i).bounding_box() for i in (0, 1))
    assert above["y"] + above["height"] <= below["y"]
    targets = set(page.eval_on_selector_all("[id]", "all => all.map(part => '#' + part.id)"))
    assert set(page.eval_on_selector_all("a", "all => all.map(a => a.getAttribute('href'))")) <= targets


def letters(text):
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKC", text)))


def printed(page, folder):
    """The text of the PDF, once it is seen to hold each letter and digit of the page, folded or not."""
    if not shutil.which("pdftotext"):
        pytest.skip("pdftotext is not on PATH")
    page.pdf(path=folder / "report.pdf", prefer_css_page_size=True)
    text = subprocess.check_output(["pdftotext", "-raw", folder / "report.pdf", "-"], encoding="utf-8")
    assert Counter(letters(page.evaluate(PRINTED_TEXT))) - Counter(letters(text)) == Counter()
    page.emulate_media(media="print")
    assert_well_set(page, A4_TEXT_WIDTH)
    assert page.eval_on_selector_all(".wide", "all => all.every(box => box.scrollWidth <= box.clientWidth)")
    return text


@pytest.mark.browser
def test_the_pdf_holds_every_proof(paper, open_offline, tmp_path):
    page = open_offline(paper.path, A4_TEXT_WIDTH)
    proofs = page.locator("details.proof:not([open])").count()
    text = printed(page, tmp_path)
    assert text.replace("\f", "\n").splitlines().count("Proof") == proofs > 100
    assert "Mend: Add a ridge penalty" in text
    assert text.count("Table 7, steps n") > 1


@pytest.mark.browser
def test_the_pdf_of_claims_is_whole(report_on_claims, open_offline, tmp_path):
    text = printed(open_offline(report_on_claims.path, A4_TEXT_WIDTH), tmp_path)
    assert text.count("How to recheck it") == len(report_on_claims.verdicts)


@pytest.mark.browser
def test_the_dark_theme_is_for_the_screen(report_on_claims, open_offline):
    page = open_offline(report_on_claims.path, 1280, color_scheme="dark")
    paper_colour = "getComputedStyle(document.body).backgroundColor.match(/\\d+/g).map(Number)"
    assert max(page.evaluate(paper_colour)) < 50
    page.locator("nav a", has_text="descent").click()
    assert 0 <= page.locator("#claim-5").bounding_box()["y"] < 100
    page.emulate_media(media="print")
    assert min(page.evaluate(paper_colour)) == 255


@pytest.mark.browser
def test_the_report_on_the_paper(paper, open_offline):
    assert all(found == expected for found, expected in paper.verdicts)
    for width in (1280, 390):
        page = open_offline(paper.path, width)
        assert page.locator("h2").first.inner_text() == "Lemma B.3 is false as printed"
        for words in ("The paper claims", "Repair"):
            box = page.locator(".opening p", has_text=words).bounding_box()
            assert box["y"] + box["height"] <= page.viewport_size["height"]
        assert_well_set(page, width)
    assert page.locator(".graph rect").count() == len(paper.verdicts)
    assert page.locator(".graph a.refuted .name").all_text_contents() == ["lemma-B.3"]
    assert page.locator("table.cells td:has(.printed)").count() == 498
    assert page.eval_on_selector_all("img", "all => all.map(image => image.naturalWidth > 0)") == [True] * 5
    lemma = page.locator('[id="lemma-B.3"]').text_content()
    assert "5/4" in lemma and "stepcert check lemma-B.3" in lemma
    refuted = sum(found == "refuted" for found, _ in paper.verdicts)
    assert page.locator(".findings td:nth-child(2) .refuted").count() == refuted
    assert "η≤1" in page.locator(".findings tr", has_text="FCLT for Q-learning").text_content()
    assert page.locator(".entry .limited").count() == page.get_by_text("Only the arithmetic is").count() > 0
    assert not {"initial", "noise", "lipschitz", "spread"} & set(page.locator("mi").all_text_contents())
    assert page.evaluate("[...document.fonts].map(font => font.status)") == ["loaded"]


@pytest.mark.browser
def test_a_name_stays_text(report_on_claims, open_offline):
    page = open_offline(report_on_claims.path, 390)
    assert_well_set(page, 390)
    assert [page.locator(f"#claim-{number} img").count() for number in (1, 4, 5)] == [0, 1, 1]
    assert page.locator("script, b").count() == 0
    assert page.locator("#claim-1 h3").inner_text() == f"proved {NAME}"
    assert shlex.split(page.locator("#claim-1 .command").first.inner_text())[3] == f"--only={NAME}"


@pytest.mark.browser
def test_each_claim_can_be_rechecked_from_the_report_alone(
    report_on_claims, open_offline, cli, tmp_path, monkeypatch
):
    page = open_offline(report_on_claims.path, 1280)
    for number, section in enumerate(page.locator(".entry").all()):
        (folder := tmp_path / str(number)).mkdir()
        monkeypatch.chdir(folder)
        Path("my.claims.toml").write_text(section.locator(".source").text_content())
        commands = section.locator(".command").all_text_contents()
        assert len(commands) == 1 + (report_on_claims.verdicts[number][0] == "proved")
        assert [cli(*shlex.split(command)[1:]).exit_code for command in commands] == [0] * len(commands)
    assert "c = " in page.locator("#claim-4 p", has_text="Found:").last.inner_text()


def test_the_command_offers_a_repair_and_keeps_folders_private(cli, claims, tmp_path):
    for _ in range(2):
        run = cli("report", claims, "--out", tmp_path / "a" / "b", "--json", "--no-plots")
        assert run.exit_code == 0
    html = Path(json.loads(run.stdout)["path"]).read_text(encoding="utf-8")
    assert "<img" not in html and "It is proved for" in html
    assert "Repair." in html and "No repair was found." in html and str(tmp_path) not in html


def test_a_lemma_with_no_verdict_and_no_plot_says_why(cli, claims, tmp_path):
    claims.write_text('[[claim]]\nfamily = "lemma"\nvectors = ["x"]\nshow = "0 <= norm2(x)"\n')
    run = cli("report", claims, "--out", tmp_path, "--time-limit", "1e-9")
    html = Path(run.stdout.strip()).read_text(encoding="utf-8")
    assert run.exit_code == 3
    assert "Why it is undecided" in html and "Its region is not plotted" in html


def test_an_unexpected_verdict_is_reported_and_exits_1(cli, claims, tmp_path):
    claims.write_text(CLAIMS.replace('expect = "refuted"', ""))
    run = cli("report", claims, "--out", tmp_path, "--no-plots")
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
