"""Active learning: which kind of uncertainty picks the most useful rows to label.

Each run splits a data set in half, into a pool and a test set, and starts from two labelled rows of
each class. It then labels one row at a time: the most uncertain in the pool, or a random one. Its
score is the test accuracy, averaged over the steps. All strategies share each seed's split and
start, so their gains over random sampling are paired.
"""

import argparse

import numpy as np
from scipy import stats
from sklearn.datasets import load_breast_cancer, load_wine
from sklearn.model_selection import train_test_split
from sklearn.preprocessing import StandardScaler

from credal import learn

DATA = {"breast cancer": load_breast_cancer, "wine": load_wine}
MODELS = {"logistic": learn.ReliableClassifier, "Parzen": learn.ReliableParzenClassifier}
STRATEGIES = ["random", "epistemic", "aleatoric", "total"]


def run(make: type, X: np.ndarray, y: np.ndarray, by: str, seed: int, budget: int) -> float:
    """Return the mean test accuracy, in percent, after each of `budget` queries."""
    pool, test, labels, truth = train_test_split(X, y, test_size=0.5, stratify=y, random_state=seed)
    scaler = StandardScaler().fit(pool)  # needs no labels
    pool, test = scaler.transform(pool), scaler.transform(test)
    rng = np.random.default_rng(seed)
    known = np.zeros(len(pool), bool)
    for label in np.unique(labels):
        known[rng.choice(np.flatnonzero(labels == label), 2, replace=False)] = True

    model, accuracies = make().fit(pool[known], labels[known]), []
    for _ in range(budget):
        rest = np.flatnonzero(~known)
        if by == "random":
            known[rng.choice(rest)] = True
        else:
            known[rest[learn.select_queries(model, pool[rest], by=by)]] = True
        accuracies.append(model.fit(pool[known], labels[known]).score(test, truth))
    return 100 * float(np.mean(accuracies))


def verdict(gains: np.ndarray) -> str:
    """Say whether the 95% t interval of the mean gain leaves out zero."""
    if abs(gains.mean()) <= stats.t.ppf(0.975, len(gains) - 1) * stats.sem(gains):
        return "no clear difference"
    return "better" if gains.mean() > 0 else "worse"


def main(arguments: list[str] | None = None) -> None:
    """Compare the strategies for each data set and model."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=10, help="runs of each strategy")
    parser.add_argument("--budget", type=int, default=20, help="queries in a run")
    options = parser.parse_args(arguments)
    if options.seeds < 2 or not 1 <= options.budget <= 80:
        parser.error("--seeds must be at least 2, and --budget from 1 to 80")

    seeds = range(options.seeds)
    print(f"Accuracy in % over {options.budget} queries: mean (standard error), {len(seeds)} seeds")
    for data, load in DATA.items():
        X, y = load(return_X_y=True)
        for name, make in MODELS.items():
            print(f"\n{f'{data}, {name}':<26}{'accuracy':<13}gain over random")
            scores = {}
            for by in STRATEGIES:
                scores[by] = np.array([run(make, X, y, by, seed, options.budget) for seed in seeds])
                line = f"  {by:<24}{scores[by].mean():.1f} ({stats.sem(scores[by]):.1f})"
                if by != "random":
                    gains = scores[by] - scores["random"]
                    line += f"   {gains.mean():+.1f} ({stats.sem(gains):.1f})  {verdict(gains)}"
                print(line)
    print("\nVerdicts are paired t tests at 5%, with no correction for their number.")


if __name__ == "__main__":
    main()
