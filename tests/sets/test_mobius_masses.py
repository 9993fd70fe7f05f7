import pickle

import pytest

import credal as cr

SKY = ["sun", "rain", "snow"]


def example():
    return cr.MobiusMasses({"sun": 0.5, ("sun", "rain"): 0.75, tuple(SKY): -0.25}, outcomes=SKY)


def test_masses_are_indexed_by_event():
    masses = example()
    assert masses["sun"] == masses[{"sun"}] == 0.5
    assert masses["rain", "sun"] == 0.75
    assert masses[SKY] == -0.25
    assert masses["snow"] == masses[()] == 0


def test_items_are_frozensets_and_floats():
    items = list(example().items())
    assert {(type(event), type(mass)) for event, mass in items} == {(frozenset, float)}
    assert dict(items) == {frozenset(SKY[:n]): m for n, m in [(1, 0.5), (2, 0.75), (3, -0.25)]}


def test_masses_print_and_pickle():
    twin = pickle.loads(pickle.dumps(example()))
    assert dict(twin.items()) == dict(example().items())
    assert all(word in repr(twin) for word in ("MobiusMasses", "sun", "-0.25"))


def test_masses_need_no_table_of_all_events():
    masses = cr.MobiusMasses({199: 0.5, tuple(range(200)): 0.5}, outcomes=range(200))
    assert (masses[199], masses[range(200)], masses[0]) == (0.5, 0.5, 0)


def test_an_unknown_outcome_is_an_error_and_not_a_zero():
    with pytest.raises(cr.CredalError, match="'fog'"):
        example()["fog"]


@pytest.mark.parametrize(
    ("masses", "cause"),
    [({"fog": 1}, "'fog'"), ({"sun": float("nan")}, "nan"), ({"sun": 0.5}, r"sum.*0\.5")],
)
def test_bad_masses(masses, cause):
    with pytest.raises(cr.CredalError, match=cause):
        cr.MobiusMasses(masses, outcomes=SKY)
