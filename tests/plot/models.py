"""Models whose pictures are known."""

import numpy as np

import credal as cr


class Plane:
    classes_ = ("a", "b")

    def predict_uncertainty(self, rows):
        rows = np.asarray(rows)
        return cr.Uncertainty(rows.sum(axis=1), rows[:, 0], rows[:, 1])


class Line:
    def predict(self, rows):
        return 2 * rows[:, 0]

    def predict_interval(self, rows):
        return 2 * rows + [-1, 3]
