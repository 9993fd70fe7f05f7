import subprocess
import sys
from pathlib import Path

WITHOUT_HYPOTHESIS = """
import sys
sys.modules["hypothesis"] = None
import credal as cr
from credal.testing import axioms
axioms.check_range(lambda Q: 1, cr.ConvexHull([[0.5, 0.5]]))
try:
    from credal.testing import strategies
except ImportError as error:
    print(error)
"""


def test_the_checks_need_no_hypothesis_and_the_strategies_name_the_extra():
    root = Path(__file__).resolve().parents[2]
    output = subprocess.check_output(
        [sys.executable, "-c", WITHOUT_HYPOTHESIS], cwd=root, text=True
    )
    assert 'pip install "credal-engine[testing]"' in output
