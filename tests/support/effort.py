"""How many cases a property test tries: few, or many under the Hypothesis profile "thorough"."""

from hypothesis import settings


def n_cases(quick):
    return quick * settings().max_examples // settings.get_profile("seeded").max_examples


def examples(quick):
    """Settings for a test whose examples are slower or faster than most."""
    return settings(max_examples=n_cases(quick))
