"""What the three networks of lattice design share."""

from abc import abstractmethod
from typing import Any

import lightning
import torch
from torch import Tensor

from topozoo.data.lattice_batches import Examples
from topozoo.hub.pretrained import Pretrained
from topozoo.models.precision import can_fuse

RANGE = (
    "It knows only curved BCC lattices with end slopes from 0 to 5 and volume fractions from 0.1 to 0.3, "
    "solved at 100^3 voxels with a Poisson's ratio of 0.3. `topozoo invert` checks designs with the solver."
)
WARM_UP = 100  # steps


class LatticeModule(Pretrained, lightning.LightningModule):
    @abstractmethod
    def calibrate(self, examples: Examples) -> None:
        """Fit the scalings of inputs and outputs, once, before training."""

    @abstractmethod
    def loss(self, examples: Examples) -> Tensor: ...

    def training_step(self, batch: dict[str, Tensor], index: int) -> Tensor:
        loss = self.loss(Examples.unpack(batch["fields"]))
        if index % 10 == 0:  # logging costs a third of so small a step
            self.log("train/loss", loss, prog_bar=True)
        return loss

    def configure_optimizers(self) -> Any:
        """AdamW with a short warm-up, and then a linear decay to zero."""
        optimizer = torch.optim.AdamW(
            self.parameters(), self.hparams["learning_rate"], (0.9, 0.98), fused=can_fuse(self.trainer)
        )
        steps = self.trainer.estimated_stepping_batches
        decay = torch.optim.lr_scheduler.LambdaLR(
            optimizer, lambda step: min((step + 1) / WARM_UP, 1 - step / steps)
        )
        return {"optimizer": optimizer, "lr_scheduler": {"scheduler": decay, "interval": "step"}}

    def _tensor(self, values: Any) -> Tensor:
        return torch.tensor(values, dtype=torch.float32, device=self.device)
