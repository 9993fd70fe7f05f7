"""What all the measures share: batches, bases, threads and argument checks."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

import credal as cr
from credal import measures
from tests.support import draws
from tests.support.effort import examples

MEASURES = {
    "upper": measures.upper_entropy,
    "lower": measures.lower_entropy,
    "hartley": measures.generalized_hartley,
    "low": lambda Q, **options: measures.lower_entropy_bracket(Q, **options).low,
    "high": lambda Q, **options: measures.lower_entropy_bracket(Q, **options).high,
    "epistemic": lambda Q, **options: measures.decompose(Q, **options).epistemic,
    "aleatoric": lambda Q, **options: (
        measures.decompose(Q, epistemic="hartley", **options).aleatoric
    ),
}
every_kind = pytest.mark.parametrize("kind", draws.KINDS)
every_measure = pytest.mark.parametrize("measure", MEASURES.values(), ids=MEASURES)


@every_kind
@examples(12)
@given(data=st.data())
def test_rows_answer_as_single_sets(kind, data):
    cases = data.draw(draws.batches(kind))
    for measure in (*MEASURES.values(), measures.max_entropy_distribution):
        expected = np.array([measure(case.build()) for case in cases])
        assert_allclose(measure(draws.stack(cases)), expected, atol=1e-12, strict=True)


@every_kind
@every_measure
def test_return_types_follow_the_shape_alone(kind, measure):
    batch = draws.random_batch(kind, 1, 3)
    assert type(measure(batch[0])) is float
    assert measure(batch).shape == (1,)
    assert measure(batch[:0]).shape == (0,)


@every_kind
@pytest.mark.parametrize("name", ["upper", "lower", "hartley"])
def test_threads_and_blocks_change_nothing(kind, name):
    batch, measure = draws.random_batch(kind, 40_000, 6), MEASURES[name]
    with cr.config(n_threads=1):
        serial = measure(batch)
    with cr.config(n_threads=3):
        assert_array_equal(measure(batch), serial)
    assert_allclose(measure(batch[::997]), serial[::997], atol=1e-12)


@every_measure
@pytest.mark.parametrize("base", [math.e, 10])
def test_the_base_sets_the_unit(measure, base):
    batch = draws.random_batch("intervals", 3, 4)
    assert_allclose(measure(batch, base=base), measure(batch) / math.log2(base))


@every_measure
@pytest.mark.parametrize("base", [1, 0, -2, math.nan, "e"])
def test_bad_bases(measure, base):
    with pytest.raises(cr.CredalError, match="base"):
        measure(cr.ConvexHull([[1, 0]]), base=base)


@every_measure
def test_an_array_is_not_a_set(measure):
    with pytest.raises(cr.CredalError, match=r"CredalSet|credal set"):
        measure(np.array([0.5, 0.5]))
