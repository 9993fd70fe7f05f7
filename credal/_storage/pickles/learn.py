"""Upgrades of estimators, the neural ones too."""

import numpy as np

from credal._core.stored import State
from credal._storage.pickles.steps import Step, StepTable, filling, if_holding


def _fitted(**values: object) -> Step:
    return if_holding("classes_", filling(**values))


def _venn_abers(state: State) -> State:
    """Give each knot a lower end. Format 1 had points as knots, and plain scores."""
    tables = [(*table, table[0])[:4] for table in state["_tables"]]
    return {"_margin_source": None} | state | {"_tables": tables}


def _conformal_regressor(state: State) -> State:
    fitted = {"_band": None, "_usual_size": 0.0, "_factor": 1.0} if "threshold_" in state else {}
    return {"nonconformity": "absolute"} | fitted | state


def _blend(state: State) -> State:
    """Express the blend, which kept no folds, and left rows with new gaps to its forest."""
    state = {"utility": "u65", "categorical_features": "auto"} | state
    if "classes_" not in state:
        return state
    return state | {
        "weights_": np.array([state["weights_"], [1, 0, 0]]),
        "_base": np.zeros(len(state["classes_"])),
        "_folds": [],
        "_typicalities": [],
        "_novelty": [],
        "_n_observations": 0.0,
    }


def _utility_sets(state: State) -> State:
    return {"order": None} | _fitted(_ranks=None)(state)


STEPS: StepTable = {
    3: {
        "LabelsMixin": filling(_column_labels=None),
        "RawFramesMixin": _fitted(_table_encoder=None, _encodes=False, _knots={}),
        "ErrorModel": filling(knots={}),
        "NaiveCredalClassifier": _fitted(_is_in_parts=False),
        "Bins": filling(kind="numeric", origin=0.0),
        "Feature": filling(tally=None),
        "NullSetClassifier": _fitted(_slack=0.0),
        "VennAbersClassifier": if_holding("classes_", _venn_abers),
        "ConformalRegressor": _conformal_regressor,
        "CredalClassifier": _blend,
        "UtilitySetClassifier": _utility_sets,
        "Refitter": filling(weights=None, groups=None, factor=1.0),
        "ConformalClassifier": _fitted(_units=None, _factor=1.0),
        "NeuralEstimator": filling(posterior="point"),
        "NeuralRegressor": if_holding("best_steps_", filling(_is_flat=False)),
    }
}
