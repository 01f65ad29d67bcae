import pytest

import stepcert

CLEAN = '[[claim]]\nname = "mine"\nfamily = "q-contraction"\nwhen = "eta <= 1"\nrate = "1"\n'


@pytest.fixture
def read(tmp_path):
    def claims(content):
        path = tmp_path / "my.claims.toml"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return stepcert.read_claims(path)

    return claims


@pytest.mark.parametrize(
    "variant",
    [
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        "# My claims\n\n" + CLEAN.replace("\n", "\n\n"),
        CLEAN.replace("[[claim]]", "[claim]"),
        CLEAN.replace("claim", "Claim").replace("family", "Family").replace("q-contraction", "Q_Contraction"),
        CLEAN.replace('"1"', "1"),
    ],
)
def test_files_as_people_type_them(read, variant):
    assert read(variant) == read(CLEAN)


def test_a_bare_decimal_is_exact(read):
    [claim] = read(CLEAN.replace('"1"', "0.99999999999999999999"))
    assert stepcert.verify(claim).verdict == "refuted"
    assert stepcert.verify(claim, rate="1").verdict == "proved"


def test_claims_without_names_are_numbered(read):
    assert [claim.label for claim in read(CLEAN + CLEAN.replace('name = "mine"', ""))] == ["mine", "claim-2"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (
            CLEAN + 'expct = "refuted"',
            r"my.claims.toml: claim 1 \('mine'\): unknown key 'expct'; did you mean expect",
        ),
        (CLEAN + 'expect = "prooved"', "did you mean proved"),
        (CLEAN.replace("[[claim]]", "[[claims]]"), "'claims' stands outside a claim"),
        ('assume = "convex-samples"\n' + CLEAN, "'assume' stands outside a claim"),
        (CLEAN.replace('family = "q-contraction"', ""), "family is missing"),
        (CLEAN.replace('"eta <= 1"', "“eta <= 1”"), "line 4.*straight quotes"),
        (CLEAN.encode("utf-16"), "save it as UTF-8"),
        ("", "holds no claims"),
        ("a = " + "[" * 10**5, "not valid TOML"),
        ("#" * 5_000_000, "over 4 MB"),
    ],
    ids=lambda value: str(value)[-30:],
)
def test_bad_files(read, content, message):
    with pytest.raises(stepcert.InputError, match=message):
        read(content)
