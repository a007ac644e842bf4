"""What mixed precision asks of an optimiser."""

import lightning


def can_fuse(trainer: lightning.Trainer) -> bool:
    """Lightning cannot clip the gradients of a fused optimiser in mixed precision."""
    return "mixed" not in trainer.precision
