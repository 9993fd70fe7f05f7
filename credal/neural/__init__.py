"""Aleatoric and epistemic uncertainty from neural networks, on PyTorch."""

from credal._core.extras import needs_extra as _needs_extra

with _needs_extra("neural"):
    import torch as _torch  # noqa: F401
