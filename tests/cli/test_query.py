"""``credal query``."""

from pathlib import Path

import pytest

from credal import networks
from tests.networks.shapes import tangled
from tests.networks.texts import BIF, VERTICES


@pytest.fixture(autouse=True)
def _files(credal):
    Path("lawn.bif").write_text(BIF)
    Path("two.uai").write_text(VERTICES)


def test_the_table(credal):
    done = credal("query lawn.bif --target rain --given grass=>=5")
    assert (done.status, done.err) == (0, "")
    assert done.out.splitlines() == [
        "variable  state  lower  upper",
        "rain      yes    0.25   0.25",
        "rain      no     0.75   0.75",
    ]


def test_the_encoding_of_names(credal):
    Path("lawn.bif").write_text(BIF.replace("rain", "été"), encoding="cp1252")
    assert "as in --encoding cp1252" in credal("query lawn.bif").err
    assert credal("query lawn.bif --encoding cp1252 --json").json["bounds"][0]["variable"] == "été"


def test_json_has_the_summary_of_the_contaminated_network(credal):
    found = credal("query two.uai --given 1=0 --epsilon 0.1 --json").json
    expected = networks.read("two.uai").contaminated(0.1).summary(given={1: 0})
    assert (found["given"], found["epsilon"], found["closed"]) == ({"1": 0}, 0.1, True)
    assert found["bounds"] == expected.reset_index().to_dict("records")


@pytest.mark.parametrize(
    "text",
    [
        "day,grass\nmon,>=5\ntue,\nwed,>=5\n",
        "day; GRASS \r\nmon; >=5\r\n;\r\ntue;NA\r\nwed;>=5\r\n",
    ],
)
def test_a_file_of_cases(credal, text):
    Path("days.csv").write_text(text)
    done = credal("query lawn.bif --target rain --cases days.csv --id day --epsilon 0.1 --json")
    net = networks.read("lawn.bif").contaminated(0.1)
    for day, given in [("mon", {"grass": ">=5"}), ("tue", {}), ("wed", {"grass": ">=5"})]:
        expected = net.summary("rain", given=given).reset_index().to_dict("records")
        found = [row for row in done.json["bounds"] if row["case"] == day]
        assert found == [{"case": day} | row for row in expected]


def test_cases_are_numbered_and_share_what_is_given(credal):
    Path("cases.csv").write_text("1\n0.0\n?\n")
    lines = credal("query two.uai --target 1 --cases cases.csv --given 0=0").out.splitlines()
    assert lines[0].split() == ["case", "variable", "state", "lower", "upper"]
    assert [line.split() for line in lines[1::2]] == [list("11011"), list("21011")]


@pytest.mark.parametrize(("title", "skip"), [("", ""), ("Spring\n", "--skip 1")])
def test_empty_cells_need_no_id(credal, title, skip):
    Path("cases.csv").write_text(title + "rain,grass\nyes,>=5\n,>=5\nno,\n")
    done = credal(f"query lawn.bif --target rain --cases cases.csv {skip} --json")
    assert [row["lower"] for row in done.json["bounds"][::2]] == pytest.approx([1, 0.25, 0])


def test_a_tolerance_counts_as_closed(credal):
    networks.write(tangled()[0], "hard.uai")
    found = credal("query hard.uai --target 0 --given 8=0 7=0 --tolerance 0.2 --json").json
    assert found["closed"]
    assert 1e-3 < max(row["lower_attained"] - row["lower"] for row in found["bounds"]) <= 0.2


@pytest.mark.parametrize(
    ("text", "line", "message"),
    [
        ("gras\n>=5\n", "lawn.bif", "column 'gras', which is no variable. Pass it to --id"),
        ("rain\nyes\nperhaps\n", "lawn.bif", "line 3: column 'rain' holds 'perhaps'"),
        ("rain\nyes\n", "lawn.bif --given rain=no", "in one and in --given"),
        ("0,1\n0,0\n0,1\n", "two.uai", "impossible in the case 2 of cases.csv"),
        ("yes,yes\nno,no\n", "lawn.bif", "needs a header that names the variables"),
    ],
)
def test_bad_cases(credal, text, line, message):
    Path("cases.csv").write_text(text)
    done = credal(f"query {line} --cases cases.csv")
    assert (done.status, done.out) == (1, "")
    assert message in done.err


def test_an_open_bound_is_shown_with_its_bracket(credal, monkeypatch):
    monkeypatch.setitem(networks.CredalNetwork.summary.__kwdefaults__, "max_nodes", 0)
    networks.write(tangled()[0], "hard.uai")
    done = credal("query hard.uai --target 0 --given 8=0 7=0")
    assert "did not close" in done.err
    assert done.out.split()[2:6] == ["lower", "upper", "lower_attained", "upper_attained"]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("none.bif", "none.bif: No such file"),
        ("lawn.bif --target snow", "no variable 'snow'. Choose from 'rain', 'grass'"),
        ("lawn.bif --given rain", "needs NAME=STATE"),
        ("lawn.bif --given snow=yes", "no variable 'snow'"),
        ("lawn.bif --given rain=Yes", "'rain' has no state 'Yes'. Choose from 'yes', 'no'"),
        ("lawn.bif --given rain=yes --given rain=no", "two states for 'rain'"),
        ("lawn.bif --tolerance -1", "tolerance must be"),
        ("lawn.bif --epsilon 2", "epsilon must be"),
        ("two.uai --given 0=0 1=1", "the evidence is impossible"),
        ("order.uai", "line 1: --row-order must be stated"),
    ],
)
def test_bad_input(credal, line, message):
    Path("order.uai").write_text("V-CREDAL 3 2 3 1 3 1 0 1 1 3 0 1 2 2 1 0 3 1 0 0" + " 1 1" * 6)
    done = credal(f"query {line}")
    assert (done.status, done.out) == (1, "")
    assert message in done.err
