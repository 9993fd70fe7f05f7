"""Time one of probly's measures. This runs in probly's environment, which has no credal."""

import sys
from pathlib import Path

import numpy as np
import torch
from probly.quantification.measure import credal_set as measures
from probly.representation.credal_set import torch as sets

from benchmarks.cpu_time import timed


def record(folder: Path, measure: str, class_name: str, precision: str) -> None:
    function, make = getattr(measures, measure), getattr(sets, class_name)
    with np.load(folder / "input.npz") as arrays:
        tensors = [torch.from_numpy(array.astype(precision)) for array in arrays.values()]
    function(make(*(tensor[:2, ..., :2] for tensor in tensors)))  # loads what it imports lazily
    try:
        values, seconds = timed(lambda: function(make(*tensors), base=2))
    except RuntimeError as error:  # its line search can overflow in float32
        print(f"probly's {measure} of {class_name} raised in {precision}: {error}")
        values, seconds = torch.full([len(tensors[0])], np.nan), np.nan
    np.savez(folder / f"{precision}.npz", values=values.numpy(), seconds=seconds)


def main(folder: str, measure: str, class_name: str, *precisions: str) -> None:
    torch.set_num_threads(1)
    for precision in precisions:
        record(Path(folder), measure, class_name, precision)


if __name__ == "__main__":
    main(*sys.argv[1:])
