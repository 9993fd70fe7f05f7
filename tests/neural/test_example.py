import re
import runpy
from pathlib import Path

import pytest
from matplotlib.image import imread

SCRIPT = Path(__file__).resolve().parents[2] / "examples" / "regression_uncertainty.py"


@pytest.fixture(scope="module")
def main():
    return runpy.run_path(str(SCRIPT))["main"]


def test_both_losses_are_reported_and_drawn(main, tmp_path, capsys):
    main([str(tmp_path / "picture.png"), "--steps", "800"])
    rows = re.findall(r"^(\w+) +([\d.]+)% +([\d.]+)% +([\d.]+)$", capsys.readouterr().out, re.M)
    assert [row[0] for row in rows] == ["gaussian", "quantile"]
    for _, coverage, error, ratio in rows:
        assert 85 < float(coverage) < 95
        assert float(error) < 15
        assert float(ratio) > 1
    assert imread(tmp_path / "picture.png")[..., :3].std() > 0.05


def test_a_missing_folder_is_refused_before_training(main, tmp_path, capsys):
    with pytest.raises(SystemExit):
        main([str(tmp_path / "absent" / "picture.png")])
    assert "there is no folder" in capsys.readouterr().err
