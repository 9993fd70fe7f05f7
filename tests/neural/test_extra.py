import subprocess
import sys
from pathlib import Path

# A None in sys.modules would not do: SciPy takes any entry there for the real torch.
WITHOUT_TORCH = """
import sys

class Absent:
    def find_spec(self, name, path, target=None):
        if name == "torch":
            raise ModuleNotFoundError("No module named 'torch'", name=name)

sys.meta_path.insert(0, Absent())
import credal
from credal import *
from credal import learn
print(learn.NaiveCredalClassifier().fit([["a"], ["b"]] * 5, [0, 1] * 5).predict([["b"]]))
try:
    from credal import neural
except ImportError as error:
    print(error)
"""


def test_only_the_networks_need_torch_and_they_name_the_extra():
    root = Path(__file__).resolve().parents[2]
    output = subprocess.check_output([sys.executable, "-c", WITHOUT_TORCH], cwd=root, text=True)
    assert output.startswith("[1]")
    assert 'pip install "credal-engine[neural]"' in output
