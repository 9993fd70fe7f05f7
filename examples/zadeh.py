"""Zadeh's conflicting witnesses, under several rules of combination.

One witness is nearly sure that Peter did it, and the other that Paul did. Each gives Mary 1%.
Dempster's rule discards the conflict, and so convicts the suspect whom both think unlikely.
"""

import credal as cr
from credal import evidence

SUSPECTS = ["Peter", "Paul", "Mary"]


def report(name: str, belief: cr.BeliefFunction) -> None:
    """Print the belief and the plausibility of each suspect."""
    cells = (f"[{low:.4f}, {high:.4f}]" for low, high in zip(*belief.bounds(), strict=True))
    print(f"{name:<22}", *cells)


def main() -> None:
    """Combine the two testimonies."""
    witnesses = [
        cr.BeliefFunction({"Peter": 0.99, "Mary": 0.01}, outcomes=SUSPECTS),
        cr.BeliefFunction({"Paul": 0.99, "Mary": 0.01}, outcomes=SUSPECTS),
    ]
    print(f"Conflict: {evidence.conflict(*witnesses):.4f}")
    print(f"{'[belief, plausibility]':<22}", *(f"{name:^16}" for name in SUSPECTS))
    for rule in (evidence.dempster, evidence.yager, evidence.dubois_prade, evidence.pcr6):
        report(rule.__name__, rule(*witnesses))

    # Allowing that each witness is unreliable one time in twenty is enough to clear Mary.
    report("dempster, discounted", evidence.dempster(*(one.discount(0.05) for one in witnesses)))


if __name__ == "__main__":
    main()
