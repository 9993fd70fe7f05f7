"""Cross-validate the naive credal classifier on a table, and show where it is least sure.

With no arguments, the table is the wine data that ships with scikit-learn.
"""

import argparse
import sys

import numpy as np
import pandas as pd
from sklearn.datasets import load_wine
from sklearn.model_selection import KFold

import credal as cr
from credal import learn, metrics

N_FOLDS = 5
N_ROWS_SHOWN = 5
N_CLASSES_SHOWN = 6


def wine() -> tuple[pd.DataFrame, pd.Series]:
    data = load_wine(as_frame=True)
    return data.data, pd.Series(data.target_names[data.target], name="cultivar")


def read_table(path: str, target: str) -> tuple[pd.DataFrame, pd.Series]:
    table = pd.read_csv(path, na_values="?", skipinitialspace=True)
    if target not in table:
        sys.exit(f"{path} has no column {target!r}. Its columns are {list(table)}.")
    X, y = table.drop(columns=target), table[target]
    # Declared categories count in every fold, even one that does not see a rare value.
    text = X.select_dtypes(exclude="number")
    return X.astype(dict.fromkeys(text, "category")), y


def describe(X: pd.DataFrame, y: pd.Series) -> None:
    """Say how the columns were read, since one stray word makes a numeric column text."""
    print(f"{len(X)} rows, and {y.nunique()} classes of {y.name}")
    print(f"Numeric columns: {X.select_dtypes('number').shape[1]}")
    text = [f"{name} ({n} values)" for name, n in X.select_dtypes("category").nunique().items()]
    print(f"Categorical columns: {', '.join(text) or 0}")
    print(f"Missing cells: {X.isna().to_numpy().sum()}")


def predict_out_of_fold(X: pd.DataFrame, y: pd.Series) -> dict[str, np.ndarray]:
    """Predict each row with a model that was not trained on it."""
    # A fit on the whole table checks it, and gives all folds the same classes.
    classes = learn.NaiveCredalClassifier().fit(X, y).classes_
    model = learn.NaiveCredalClassifier(epsilon="auto", classes=classes)
    sets = np.empty((len(X), len(classes)), bool)
    bounds, uncertainty = np.empty((2, *sets.shape)), np.empty((3, len(X)))
    for train, test in KFold(N_FOLDS, shuffle=True, random_state=0).split(X):
        model.fit(X.iloc[train], y.iloc[train])
        sets[test] = model.predict_set(X.iloc[test])
        bounds[:, test] = model.predict_credal_set(X.iloc[test]).bounds()
        uncertainty[:, test] = model.predict_uncertainty(X.iloc[test])
    return {"classes": classes, "sets": sets, "bounds": bounds, "uncertainty": uncertainty}


def report(
    y: pd.Series, classes: np.ndarray, sets: np.ndarray, bounds: np.ndarray, uncertainty: np.ndarray
) -> None:
    print(f"\nSet report, from {N_FOLDS}-fold cross-validation\n")
    print(metrics.set_report(y, sets, classes=classes))

    print("\nThe most uncertain rows, counted from 0. A * marks a class that is not ruled out.")
    (lower, upper), (total, aleatoric, epistemic) = bounds, uncertainty
    width = max(len(str(label)) for label in classes)
    for row in np.argsort(-total, kind="stable")[:N_ROWS_SHOWN]:
        print(
            f"\nRow {row} is {y.iloc[row]}. Uncertainty in bits: {total[row]:.2f}, "
            f"of which noise {aleatoric[row]:.2f} and ignorance {epistemic[row]:.2f}"
        )
        order = np.lexsort((-upper[row], ~sets[row]))
        for k in order[:N_CLASSES_SHOWN]:
            mark = "*" if sets[row, k] else " "
            print(f"  {mark} {classes[k]!s:<{width}}  [{lower[row, k]:.3f}, {upper[row, k]:.3f}]")
        if len(rest := order[N_CLASSES_SHOWN:]):
            print(f"    and {len(rest)} more, {sets[row, rest].sum()} of them not ruled out")


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "table", nargs="?", help="a comma-separated UTF-8 file with a header; ? or empty is missing"
    )
    parser.add_argument("target", nargs="?", help="the name of the column that holds the class")
    options = parser.parse_args(arguments)
    if options.table is not None and options.target is None:
        parser.error("name the target column after the table")
    try:
        X, y = wine() if options.table is None else read_table(options.table, options.target)
        describe(X, y)
        predictions = predict_out_of_fold(X, y)
    except (OSError, ValueError, cr.CredalError) as error:
        sys.exit(f"Cannot classify {options.table or 'the table'}: {error}")
    report(y, **predictions)


if __name__ == "__main__":
    main()
