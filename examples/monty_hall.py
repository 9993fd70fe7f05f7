"""Monty Hall, when nobody knows how the host chooses, and the dilation that follows.

You pick door 1. The host opens another door, which hides a goat. If the car is behind door 1 he has
a choice, and the familiar answer of 2/3 assumes that he tosses a fair coin for it.
"""

import credal as cr
from credal import P, decision

# The door of the car, and the door that the host opens.
OUTCOMES = [(1, 2), (1, 3), (2, 3), (3, 2)]
ACTS = {"stay": [1, 1, 0, 0], "switch": [0, 0, 1, 1]}


def report(when: str, game: cr.CredalSet) -> None:
    """Print the chance that switching wins, and the acts that no other beats."""
    low, high = game.lower_expectation(ACTS["switch"]), game.upper_expectation(ACTS["switch"])
    kept = [act for act, keep in zip(ACTS, decision.maximal(game, ACTS), strict=True) if keep]
    print(f"{when}: switching wins with [{low:.3f}, {high:.3f}]; maximal: {', '.join(kept)}")


def main() -> None:
    """Condition on each door that the host might open."""
    car = [P([pair for pair in OUTCOMES if pair[0] == door]) == 1 / 3 for door in (1, 2, 3)]
    game = cr.LowerPrevision(car, outcomes=OUTCOMES)
    opens = {door: [pair for pair in OUTCOMES if pair[1] == door] for door in (2, 3)}

    report("Before a door opens", game)
    for door, event in opens.items():
        report(f"Door {door} opens", game.condition(event))
    print("Whichever door opens, the interval widens on both sides. That is dilation.")

    fair = cr.LowerPrevision([*car, P((1, 2)) == P((1, 3))], outcomes=OUTCOMES)
    report("A host who tosses a coin opens door 3", fair.condition(opens[3]))


if __name__ == "__main__":
    main()
