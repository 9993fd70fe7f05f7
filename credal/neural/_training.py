"""Training of all the members at once, each stopped on rows held out from it."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import torch
from torch import Tensor

from credal._core.errors import InputError
from credal._core.threads import progress
from credal.neural._network import Network, forward

# From outputs (members, rows, n_outputs) and targets (members, rows) to losses (members, rows).
Loss = Callable[[Tensor, Tensor], Tensor]

ROUND = 25  # steps between two looks at the held-out rows
PATIENCE = 1 / 3  # the share of max_steps that a member may go without a better held-out loss
MOST_SCORED = 2000  # rows: more would cost time and hardly sharpen the choice of a step
AVERAGED_STEPS = 100  # the memory of the running average of the weights
WEIGHT_DECAY = 0.01
FAR_OUTPUT = 10  # standard deviations of y, or a logit


@dataclass(frozen=True)
class Plan:
    """The checked settings of a fit."""

    n_members: int
    dropout: float
    max_steps: int
    batch_size: int
    learning_rate: float
    validation_fraction: float


@dataclass(frozen=True)
class Trained:
    """Each member's best weights, the step that gave them, and their held-out loss."""

    weights: Tensor
    steps: Tensor
    losses: Tensor


def train(
    network: Network, X: Tensor, y: Tensor, loss: Loss, plan: Plan, generator: torch.Generator
) -> Trained:
    """Minimise each member's mean loss by AdamW, with a rate that falls to 0 along a cosine.

    Members share no weight, so the gradient of the sum of their losses trains each as if alone. A
    running average of the weights, which is free of the jitter of single steps, is scored on the
    member's held-out rows after each round, and its best state is kept. A member that runs out of
    patience is settled. Training ends when all are, or after `max_steps`.
    """
    held, kept = hold_out(len(X), plan, generator)
    batches = _batches(kept, plan.batch_size, generator)
    weights = network.draw_weights(plan.n_members, generator)
    # Leaves that share the memory of `weights`, so that one fused update moves every layer.
    layers = [layer.detach().requires_grad_() for layer in network.layers(weights)]
    optimizer = torch.optim.AdamW(
        [weights], plan.learning_rate, betas=(0.9, 0.99), weight_decay=WEIGHT_DECAY, fused=True
    )

    def score(state: Tensor, rows: Tensor) -> Tensor:
        return loss(forward(network.layers(state), X[rows]), y[rows])

    sample = kept[:, :MOST_SCORED]
    untrained = score(weights, sample)
    average = weights.clone()
    never = weights.new_zeros(plan.n_members, dtype=torch.int64)
    best = Trained(weights.clone(), never, weights.new_full(never.shape, math.inf))
    active = torch.ones_like(never, dtype=torch.bool)
    starts = range(0, plan.max_steps, ROUND)
    for start in progress(starts, len(starts), "training"):
        stop = min(start + ROUND, plan.max_steps)
        fall = (1 + math.cos(math.pi * start / plan.max_steps)) / 2
        optimizer.param_groups[0]["lr"] = plan.learning_rate * fall
        for step in range(start, stop):
            rows = next(batches)
            masks = network.draw_masks(rows.shape, plan.dropout, generator)
            inputs = torch.embedding(X, rows)  # X[rows], at a fraction of the cost
            total = loss(forward(layers, inputs, masks), y.take(rows)).sum()
            parts = [part.flatten(1) for part in torch.autograd.grad(total, layers)]
            # One row with a small predicted noise can give a huge gradient, so clip each member's.
            weights.grad = torch.cat(parts, dim=1).renorm_(2, 0, rows.shape[1])
            optimizer.step()
            average.lerp_(weights, max(1 / AVERAGED_STEPS, 5 / (step + 5)))
        losses = score(average, held).mean(dim=1)
        if not losses[active].isfinite().all():
            raise _diverged(f"it is not finite after {stop} steps", plan)
        better = active & (losses < best.losses)
        best = Trained(
            torch.where(better[:, None], average, best.weights),
            torch.where(better, stop, best.steps),
            torch.where(better, losses, best.losses),
        )
        active &= stop - best.steps < PATIENCE * plan.max_steps
        if not active.any():
            break
    outputs = forward(network.layers(best.weights), X[sample])
    _refuse_runaway(outputs, loss(outputs, y[sample]) - untrained, plan)
    return best


def _refuse_runaway(outputs: Tensor, rises: Tensor, plan: Plan) -> None:
    """Raise if a member's loss has diverged, though clipping kept it finite.

    A rise alone proves nothing. A good fit gives an outlier a loss that outweighs all the other
    rows', and so does a member that is too sure of a target without noise.
    """
    rise = torch.minimum(rises.mean(dim=1), rises.quantile(0.5, dim=1))
    sane = (rise < 1) | (outputs.abs().amax(dim=2).quantile(0.5, dim=1) < FAR_OUTPUT)
    if not sane.all():
        raise _diverged(f"training raised it by {float(rise[~sane].max()):.3g}", plan)


def hold_out(n_rows: int, plan: Plan, generator: torch.Generator) -> tuple[Tensor, Tensor]:
    """Return each member's held-out rows and its training rows.

    The held-out rows are consecutive runs of one shuffle, so that they overlap as little as can be.
    """
    n_held = min(int(n_rows * plan.validation_fraction + 1e-9), n_rows - 1, MOST_SCORED)
    if n_held < 1:
        raise InputError(
            f"X has too few rows to hold any out: n_samples={n_rows}, and validation_fraction="
            f"{plan.validation_fraction:g} needs {math.ceil(1 / plan.validation_fraction)}"
        )
    order = torch.randperm(n_rows, generator=generator, device=generator.device)
    rows = torch.stack([order.roll(-member * n_held) for member in range(plan.n_members)])
    return rows[:, :n_held], rows[:, n_held:]


def _batches(kept: Tensor, size: int, generator: torch.Generator) -> Iterator[Tensor]:
    """Yield (members, size) rows without end, from a new shuffle of each member's at each pass."""
    n_rows = kept.shape[1]
    while True:
        keys = torch.rand(kept.shape, generator=generator, device=generator.device)
        shuffled = kept.gather(1, keys.argsort(dim=1))
        yield from shuffled.split(size, dim=1)[: max(1, n_rows // size)]


def _diverged(sign: str, plan: Plan) -> InputError:
    return InputError(
        f"the loss diverged: {sign}. Lower learning_rate, which is {plan.learning_rate:g}"
    )
