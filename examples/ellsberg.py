"""Ellsberg's urn: two common preferences that no single distribution explains.

An urn holds 30 red balls, and 60 that are black or yellow in an unknown proportion. Most people
would rather bet on red than on black, and yet on "black or yellow" than on "red or yellow".
"""

import credal as cr
from credal import P, decision

COLOURS = ["red", "black", "yellow"]
CHOICES = [
    {"red": [100, 0, 0], "black": [0, 100, 0]},
    {"red or yellow": [100, 0, 100], "black or yellow": [0, 100, 100]},
]


def main() -> None:
    """Print what each bet is worth, and which bets two rules keep."""
    urn = cr.LowerPrevision([P("red") == 1 / 3], outcomes=COLOURS)
    for bets in CHOICES:
        for name, payoffs in bets.items():
            low, high = urn.lower_expectation(payoffs), urn.upper_expectation(payoffs)
            print(f"A bet on {name} is worth {low:.1f} to {high:.1f}")
        for rule in (decision.maximal, decision.gamma_maximin):
            kept = [name for name, keep in zip(bets, rule(urn, bets), strict=True) if keep]
            print(f"  {rule.__name__} keeps: {', '.join(kept)}")

    print("No distribution has both of the cautious preferences:")
    preferences = [
        P("red") - P("black") >= 0.01,
        P(["black", "yellow"]) - P(["red", "yellow"]) >= 0.01,
    ]
    try:
        cr.LowerPrevision([*urn.judgements, *preferences], outcomes=COLOURS)
    except cr.SureLossError as error:
        print(error)


if __name__ == "__main__":
    main()
