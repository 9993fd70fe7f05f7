import runpy
from pathlib import Path

SCRIPT = Path(__file__).resolve().parents[2] / "examples" / "refute_a_measure.py"


def test_the_midpoint_entropy_is_refuted(capsys):
    runpy.run_path(str(SCRIPT), run_name="__main__")
    output = capsys.readouterr().out
    for axiom in ("range", "continuity", "probability consistency"):
        assert f"{axiom}: no counterexample found" in output
    for axiom in ("monotonicity", "subadditivity", "additivity"):
        assert f"\n{axiom} fails: expected measure(" in output
    assert "  inner = " in output
