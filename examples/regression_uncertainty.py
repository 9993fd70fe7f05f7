"""Draw aleatoric and epistemic uncertainty apart, on data with growing noise and a gap.

Run: python examples/regression_uncertainty.py picture.png
"""

import argparse
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from credal import metrics, neural

# From Okabe and Ito's palette for colour blindness. Lines in one panel also differ in style.
BLUE, VERMILION, GREEN = "#0072B2", "#D55E00", "#009E73"
STRETCHES = [(0.0, 4.0), (7.0, 10.0)]  # where there are data
VIEW = (-1.5, 11.5)


def signal(x: np.ndarray) -> np.ndarray:
    return 2 * np.sin(x) + 0.2 * x


def noise(x: np.ndarray) -> np.ndarray:
    return 0.15 + 0.07 * x


def draw_rows(n: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    x = np.concatenate([rng.uniform(*stretch, n // 2) for stretch in STRETCHES])
    return x[:, None], rng.normal(signal(x), noise(x))


def draw_column(
    axes: np.ndarray, model: neural.NeuralRegressor, X: np.ndarray, y: np.ndarray
) -> None:
    """Fill three panels: the prediction, and the standard deviation of each kind."""
    x = np.linspace(*VIEW, 400)
    grid, parts = x[:, None], model.predict_uncertainty(x[:, None])
    fit, aleatoric, epistemic = axes
    fit.scatter(X[:, 0], y, s=4, color="0.35", linewidths=0, label="training rows")
    low, high = model.predict_interval(grid).T
    fit.fill_between(x, low, high, color=BLUE, alpha=0.25, linewidth=0, label="90% interval")
    fit.plot(x, model.predict(grid), color=BLUE, label="predicted mean")
    fit.plot(x, signal(x), "k--", linewidth=1, label="true mean")
    fit.set(ylabel="y", ylim=(y.min() - 2, y.max() + 3))
    aleatoric.plot(x, np.sqrt(parts.aleatoric), color=GREEN, label="estimated noise")
    aleatoric.plot(x, noise(x), "k--", linewidth=1, label="true noise")
    aleatoric.set(ylabel="aleatoric\nstandard deviation", ylim=(0, 1.5))
    epistemic.plot(x, np.sqrt(parts.epistemic), color=VERMILION, label="the members' disagreement")
    epistemic.set(xlabel="x (grey: no data)", ylabel="epistemic\nstandard deviation")
    edges = np.reshape([VIEW[0], *np.ravel(STRETCHES), VIEW[1]], (-1, 2))
    for panel in axes:
        for start, stop in edges:
            panel.axvspan(start, stop, color="0.93", zorder=0)
        panel.set_xlim(VIEW)
        panel.label_outer()


def main(arguments: list[str] | None = None) -> None:
    """Fit a network with each loss, report on new rows, and save the picture."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("path", type=Path, help="the PNG file to write")
    parser.add_argument("--steps", type=int, default=6000, help="the most training steps")
    options = parser.parse_args(arguments)
    if options.steps < 1:
        parser.error("--steps must be at least 1")
    if not options.path.parent.is_dir():
        parser.error(f"there is no folder {options.path.parent}")

    rng = np.random.default_rng(0)
    (X, y), (X_new, y_new) = draw_rows(1000, rng), draw_rows(4000, rng)
    gap = np.linspace(STRETCHES[0][1], STRETCHES[1][0])[:, None]
    figure = Figure(figsize=(11, 8), layout="constrained")
    axes = figure.subplots(3, 2, sharex=True, sharey="row", height_ratios=[2, 1, 1])
    print("loss      coverage of 90%  error in the noise  epistemic variance, gap over data")
    for column, loss in zip(axes.T, ["gaussian", "quantile"], strict=True):
        model = neural.NeuralRegressor(loss=loss, max_steps=options.steps, random_state=0).fit(X, y)
        coverage = metrics.interval_report(y_new, model.predict_interval(X_new)).coverage
        parts = model.predict_uncertainty(X_new)
        error = np.abs(np.sqrt(parts.aleatoric) / noise(X_new[:, 0]) - 1).mean()
        ratio = model.predict_uncertainty(gap).epistemic.mean() / parts.epistemic.mean()
        print(f"{loss:<10}{coverage:<17.1%}{error:<20.1%}{ratio:.1f}")
        draw_column(column, model, X, y)
        column[0].set_title(f"{loss.capitalize()} loss")
    for panel in axes[:, 0]:
        panel.legend(loc="upper center", ncols=2, frameon=False)
    axes[2, 0].set_ylim(bottom=0)
    figure.savefig(options.path, format="png", dpi=120)


if __name__ == "__main__":
    main()
