"""The generative forest beside a random forest. It reads ../shared."""

import argparse
import json
import time
import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.ensemble import IsolationForest, RandomForestClassifier
from sklearn.frozen import FrozenEstimator
from sklearn.impute import SimpleImputer
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import StratifiedKFold
from sklearn.pipeline import make_pipeline

from benchmarks.harness import one_thread, print_table
from credal import learn, metrics
from tests.support.shared_data import SHARED, classification_table

NAMES = sorted(path.stem for path in (SHARED / "data" / "classification").glob("*.arff"))
MAX_ROWS, FOLDS, MISSING, FEW_ROWS = 1000, 3, 0.3, 30

# A class is hidden only if it has this many rows, and only this many of the commonest are.
LEAST_NOVEL_ROWS, MOST_NOVEL_CLASSES = 10, 3

Figures = dict[str, Any]


@dataclass(frozen=True)
class Fold:
    known: pd.DataFrame
    labels: np.ndarray
    queries: pd.DataFrame
    truth: np.ndarray
    seed: int

    @cached_property
    def generative(self) -> Any:
        return learn.GenerativeForestClassifier(random_state=self.seed).fit(self.known, self.labels)

    @cached_property
    def forest(self) -> Any:
        return RandomForestClassifier(random_state=self.seed).fit(one_hot(self.known), self.labels)

    @cached_property
    def imputing_forest(self) -> Any:
        forest = make_pipeline(imputer(), RandomForestClassifier(random_state=self.seed))
        return forest.fit(one_hot(self.known), self.labels)

    def accuracy(self, model: Any, X: Any) -> float:
        return model.score(X, self.truth)

    def u65(self, model: Any, X: Any) -> float:
        sets = pd.Series(learn.set_labels(model.predict_set(X), model.classes_))
        return metrics.set_utility(self.truth, sets, classes=np.union1d(self.labels, self.truth))

    def area(self, model: Any, X: Any, trust: np.ndarray | None = None) -> float:
        trust = model.predict_proba(X).max(axis=1) if trust is None else trust
        return metrics.accuracy_rejection_curve(self.truth, model.predict(X), -trust).area


def one_hot(X: pd.DataFrame) -> np.ndarray:
    """Return the numbers and a column for each category, with NaN wherever a cell is missing."""
    return np.column_stack([_dummies(column.array) for _, column in X.items()])


def _dummies(cells: Any) -> np.ndarray:
    if not isinstance(cells, pd.Categorical):
        return np.asarray(cells, float)
    codes = cells.codes[:, None]
    return np.where(codes < 0, np.nan, codes == np.arange(len(cells.categories)))


def imputer() -> SimpleImputer:
    return SimpleImputer(keep_empty_features=True)


def folds(table: str, seed: int, max_rows: int) -> Iterator[Fold]:
    """Yield the folds of a sample of rows. The seed draws the rows, the folds and the models."""
    X, y = classification_table(table)
    rows = np.random.default_rng(seed).permutation(len(X))[:max_rows]
    X, y = X.iloc[rows], y.to_numpy(str)[rows]
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "The least populated class")
        splits = list(StratifiedKFold(FOLDS, shuffle=True, random_state=seed).split(X, y))
    for train, test in splits:
        yield Fold(X.iloc[train], y[train], X.iloc[test], y[test], seed)


def as_they_are(fold: Fold) -> Iterator[Figures]:
    forest, generative = fold.forest, fold.generative
    X, encoded = fold.queries, one_hot(fold.queries)
    sets = learn.UtilitySetClassifier(FrozenEstimator(forest))
    yield {
        "forest": fold.accuracy(forest, encoded),
        "forest, imputed": fold.accuracy(fold.imputing_forest, encoded),
        "generative": fold.accuracy(generative, X),
        "u65, generative": fold.u65(generative, X),
        "u65, forest's utility sets": fold.u65(sets.fit(one_hot(fold.known), fold.labels), encoded),
    }


def missing_cells(fold: Fold) -> Iterator[Figures]:
    X = fold.queries.mask(np.random.default_rng(fold.seed).random(fold.queries.shape) < MISSING)
    generative = fold.generative
    yield {
        "forest": fold.accuracy(fold.forest, one_hot(X)),
        "forest, imputed": fold.accuracy(fold.imputing_forest, one_hot(X)),
        "generative": fold.accuracy(generative, X),
        "u65, generative": fold.u65(generative, X),
    }


def rejection(fold: Fold) -> Iterator[Figures]:
    X, generative = fold.queries, fold.generative
    yield {
        "forest": fold.area(fold.forest, one_hot(X)),
        "generative, by probability": fold.area(generative, X),
        "generative, by robustness": fold.area(generative, X, generative.predict_robustness(X)),
    }


def small_samples(fold: Fold) -> Iterator[Figures]:
    rows = np.random.default_rng(fold.seed).permutation(len(fold.labels))[:FEW_ROWS]
    few, X = replace(fold, known=fold.known.iloc[rows], labels=fold.labels[rows]), fold.queries
    if len(set(few.labels)) == 1:  # which the generative forest refuses
        return
    generative = few.generative
    yield {
        "forest": few.accuracy(few.forest, one_hot(X)),
        "generative": few.accuracy(generative, X),
        "u65, generative": few.u65(generative, X),
    }


def novel_classes(fold: Fold) -> Iterator[Figures]:
    """Hide one class from training, and yield the areas under the ROC curve of finding its rows."""
    counts = pd.Series([*fold.labels, *fold.truth]).value_counts()
    common = counts.index[counts >= LEAST_NOVEL_ROWS]
    for hidden in common[:MOST_NOVEL_CLASSES] if len(common) > 2 else []:
        others, X = fold.labels != hidden, fold.queries
        rest = replace(fold, known=fold.known[others], labels=fold.labels[others])
        generative = rest.generative
        isolation = make_pipeline(imputer(), IsolationForest(random_state=fold.seed))
        trust = {
            "forest, by probability": rest.forest.predict_proba(one_hot(X)).max(axis=1),
            "isolation forest": isolation.fit(one_hot(rest.known)).score_samples(one_hot(X)),
            "generative, by density": generative.score_samples(X),
        }
        yield {name: roc_auc_score(fold.truth != hidden, score) for name, score in trust.items()}


PARTS: dict[str, Callable[[Fold], Iterator[Figures]]] = {
    part.__name__: part
    for part in (missing_cells, as_they_are, rejection, small_samples, novel_classes)
}


def measure(table: str, seed: int, parts: list[str], max_rows: int) -> list[Figures]:
    """Return the figures of each fold and part. The parts share a fold's models."""
    return [
        {"part": part, "table": table, "seed": seed, **figures}
        for fold in folds(table, seed, max_rows)
        for part in parts
        for figures in PARTS[part](fold)
    ]


def kept(folder: Path | None, table: str, seed: int, parts: list[str], rows: int) -> list[Figures]:
    """Measure, unless the folder has the figures from a run that was cut short."""
    if folder is None:
        return measure(table, seed, parts, rows)
    path = folder / f"{table}-{seed}-{rows}-{'-'.join(parts)}.json"
    if not path.exists():
        folder.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(measure(table, seed, parts, rows)))
    return json.loads(path.read_text())


def report(part: str, figures: list[Figures]) -> None:
    """Print each table's mean over the folds and seeds, and the means over the tables."""
    results = pd.DataFrame(row for row in figures if row["part"] == part)
    if results.empty:
        return
    means = 100 * results.drop(columns="part").groupby(["table", "seed"]).mean()
    by_seed = means.groupby("seed").mean().rename(index="mean, seed {}".format)
    shown = pd.concat([means.groupby("table").mean(), by_seed, means.mean().to_frame("mean").T])
    print(f"\n## {part}")
    print_table(
        ["table", *shown], ([name, *map("{:.2f}".format, row)] for name, row in shown.iterrows())
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=list(PARTS))
    parser.add_argument("--tables", nargs="+", choices=NAMES, default=NAMES)
    parser.add_argument("--seeds", nargs="+", type=int, default=[0, 1, 2])
    parser.add_argument("--max-rows", type=int, default=MAX_ROWS)
    parser.add_argument("--keep", type=Path, help="a folder in which to save figures, and resume")
    options = parser.parse_args()
    warnings.filterwarnings("ignore", "The number of unique classes")  # in the small samples
    warnings.filterwarnings("ignore", ".* a category that training never saw")
    with one_thread():
        figures = [
            row
            for seed in options.seeds
            for table in options.tables
            for row in kept(options.keep, table, seed, options.parts, options.max_rows)
        ]
    for part in options.parts:
        report(part, figures)
    print(f"\nAt most {options.max_rows} rows a table; {time.process_time():.0f} s of CPU in all.")


if __name__ == "__main__":
    main()
