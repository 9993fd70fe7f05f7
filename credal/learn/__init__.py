"""scikit-learn estimators that predict sets, and the functions that reach them in a pipeline."""

from credal.learn._discretizer import MDLDiscretizer
