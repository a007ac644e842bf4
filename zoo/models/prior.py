"""GenTO's topology prior: a diffusion model of signed distance fields."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, Literal, NamedTuple

import lightning
import numpy as np
import torch
from torch import Tensor

from topozoo.errors import InputError
from topozoo.geometry.canvas import CELL_SIZE, Canvas
from topozoo.geometry.sdf import require_volume, threshold
from topozoo.geometry.symmetry import ORDER, Symmetry
from topozoo.hub.pretrained import Pretrained
from topozoo.models.precision import can_fuse
from topozoo.nn.compact import CompactUNet
from topozoo.nn.paper import PaperUNet
from topozoo.nn.sampler import denoise_down
from topozoo.nn.schedules import ContinuousSchedule, PaperSchedule
from topozoo.report.sheets import save_contact_sheet

Preset = Literal["compact", "paper"]
Sampler = Literal["ancestral", "ddim"]


class Lesson(NamedTuple):
    """What a callback has the prior learn during one `fit`, in place of a DataModule and its own schedule."""

    batches: Iterable[dict[str, Tensor]]
    optimizer: Callable[[], torch.optim.Optimizer]
    noise: Callable[[np.random.Generator, int], np.ndarray]  # draws the noise levels


class Prior(Pretrained, lightning.LightningModule):
    """A distribution over 256x256 unit cells of one symmetry.

    Args:
        symmetry: "periodic", "4fold" (two mirrors) or "8fold" (and the diagonals). It is exact.
        preset: "compact" models a 64x64 field; "paper" is GenTO's full-resolution U-Net and schedule.
        width: Channels of the first level, a multiple of 8: 48 for "compact" and 64 for "paper" by default.
        learning_rate: The peak rate of training. Steering sets its own.
    """

    kind = "prior"
    limits = (
        "Cells are 2D and 256 pixels a side. Samples are never filtered or repaired, so some are "
        "disconnected or thin, the more so the further the volume is from the one it was trained at: "
        "check them with `topozoo evaluate morphology`."
    )

    def __init__(
        self,
        symmetry: Symmetry = "4fold",
        preset: Preset = "compact",
        width: int | None = None,
        learning_rate: float = 2e-3,
    ) -> None:
        super().__init__()
        if symmetry not in ORDER or preset not in ("compact", "paper"):
            raise InputError(f"a prior is {', '.join(ORDER)} and compact or paper, not {symmetry}, {preset}")
        if width is not None and (width < 8 or width % 8):
            raise InputError(f"width must be a positive multiple of 8, not {width}")
        self.save_hyperparameters()
        self.symmetry = symmetry
        self.lesson: Lesson | None = None
        self.network: torch.nn.Module
        self.schedule: ContinuousSchedule | PaperSchedule
        if preset == "compact":
            self.network = CompactUNet(width or 48, "circular" if symmetry == "periodic" else "replicate")
            self.schedule, self.canvas = ContinuousSchedule(), Canvas(symmetry, 64)
        else:
            self.network = PaperUNet(width or 64)
            self.schedule, self.canvas = PaperSchedule(), Canvas(symmetry, CELL_SIZE)

    @property
    def usual_volume(self) -> float:
        """That of the cells it was last taught, at which its card shows it."""
        return float(self.provenance.get("volume", 0.5))

    @property
    def usage(self) -> str:  # type: ignore[override]
        call = f"cells = model.sample(16, volume={self.usual_volume}, seed=0)"
        return f"{call}  # bool tensor (16, 256, 256); True is solid"

    def forward(self, noisy: Tensor, sigma: Tensor) -> Tensor:
        """The clean fields (batch, 1, size, size) behind `noisy`, at noise levels (batch, 1, 1, 1)."""
        return self.canvas.project(self.schedule.denoise(self.network, noisy, sigma).float())

    def training_step(self, batch: dict[str, Tensor], index: int) -> Tensor:
        """A batch is `fields` and a `seed` for their noise, so that a resumed run repeats exactly."""
        clean, rng = batch["fields"][:, None], np.random.default_rng(batch["seed"].tolist())
        draw = self.lesson.noise if self.lesson else self.schedule.training_sigma
        sigma = self._tensor(draw(rng, len(clean))).view(-1, 1, 1, 1)
        noisy = clean + sigma * self._noise([rng] * len(clean))
        loss = (self.schedule.loss_weight(sigma) * (self(noisy, sigma) - clean) ** 2).mean()
        self.log("train/loss", loss, prog_bar=True)
        return loss

    def train_dataloader(self) -> Iterable[dict[str, Tensor]]:
        if not self.lesson:
            raise InputError("to fit a prior, give the Trainer a topozoo.Steerer callback or some data")
        return self.lesson.batches

    def configure_optimizers(self) -> Any:
        """AdamW with a short warm-up, and a linear decay over the last 70% of a run of known length."""
        if self.lesson:
            return self.lesson.optimizer()
        optimizer = torch.optim.AdamW(
            self.parameters(),
            self.hparams["learning_rate"],
            betas=(0.9, 0.99),
            weight_decay=0.02,
            fused=can_fuse(self.trainer),
        )
        total = self.trainer.max_steps

        def factor(step: int) -> float:
            return min((step + 1) / (0.05 * total), 1, (1 - step / total) / 0.7) if total > 0 else 1

        scheduler = torch.optim.lr_scheduler.LambdaLR(optimizer, factor)
        return {"optimizer": optimizer, "lr_scheduler": {"scheduler": scheduler, "interval": "step"}}

    def sample(self, n: int = 16, volume: float = 0.5, seed: int = 0, **options: Any) -> Tensor:
        """`n` raw cells at `volume`, as a bool tensor. It takes the options of `stream` and `generate`."""
        return torch.from_numpy(np.concatenate(list(self.stream(n, volume, seed, **options)))).to(self.device)

    def stream(
        self,
        n: int,
        volume: float = 0.5,
        seed: int = 0,
        first: int = 0,
        batch_size: int | None = None,
        **sampler: Any,
    ) -> Iterator[np.ndarray]:
        """The `n` cells from number `first`, a batch at a time. Cell i depends only on the seed and on i."""
        require_volume(volume)
        if batch_size is None:
            batch_size = 512 if self.device.type == "cuda" else 16
        if min(n, batch_size) < 1 or min(seed, first) < 0:
            raise InputError("n and the batch size must be at least 1, and the seed and first at least 0")

        def cut(field: np.ndarray) -> np.ndarray:
            return threshold(self.canvas.decode(field), volume, self.symmetry)

        numbers = range(first, first + n)
        for start in range(0, n, batch_size):
            rngs = [np.random.default_rng([seed, i]) for i in numbers[start : start + batch_size]]
            fields = self.generate(rngs, **sampler)
            with ThreadPoolExecutor(torch.get_num_threads()) as pool:  # on one core, this would hold up a GPU
                cells = list(pool.map(cut, fields))
            yield np.stack(cells)

    @torch.inference_mode()
    def generate(
        self,
        rngs: Sequence[np.random.Generator],
        sampler: Sampler = "ancestral",
        steps: int | None = None,
        noise_scale: float = 1.0,
    ) -> np.ndarray:
        """One field on the canvas for each generator.

        Args:
            rngs: Each sample's own source of noise.
            sampler: "ancestral" adds fresh noise at each step, and "ddim" does not.
            steps: By default 8, or for the paper's preset 100 (ancestral) or 10 (DDIM).
            noise_scale: Multiplies the fresh noise; above 1 explores further.
        """
        if sampler not in self.schedule.default_steps or (steps is not None and steps < 2) or noise_scale < 0:
            raise InputError(
                "the sampler is ancestral or ddim, with 2 or more steps and a noise scale from 0"
            )
        ladder = self.schedule.ladder(steps or self.schedule.default_steps[sampler])
        ladders = np.tile(ladder, (len(rngs), 1))
        return self._denoise(np.zeros((len(rngs), 1, 1)), ladders, rngs, sampler == "ancestral", noise_scale)

    @torch.inference_mode()
    def vary(
        self, fields: np.ndarray, sigma: np.ndarray, rngs: Sequence[np.random.Generator], steps: int = 3
    ) -> np.ndarray:
        """Fields on the canvas, noised each to its own `sigma` and denoised again."""
        return self._denoise(
            fields, np.geomspace(sigma, np.minimum(sigma / 1.3, 0.8), steps).T, rngs, True, 1.0
        )

    def draw_pictures(self, folder: Path) -> list[str]:
        if self.hparams["preset"] == "paper":  # minutes a cell on a CPU
            return []
        save_contact_sheet(self.sample(32, self.usual_volume).cpu().numpy(), folder / "samples.png")
        return ["samples.png"]

    def _denoise(
        self,
        start: np.ndarray,
        ladders: np.ndarray,
        rngs: Sequence[np.random.Generator],
        ancestral: bool,
        noise_scale: float,
    ) -> np.ndarray:
        ladder = self._tensor(ladders.T)[..., None, None, None]
        origin, scale = self._tensor(start)[:, None], noise_scale * self.schedule.temperature
        fields = denoise_down(self, lambda: self._noise(rngs), origin, ladder, ancestral, scale)
        return fields[:, 0].cpu().numpy()

    def _noise(self, rngs: Sequence[np.random.Generator]) -> Tensor:
        return self._tensor(np.stack([self.canvas.noise(rng) for rng in rngs]))[:, None]

    def _tensor(self, array: np.ndarray) -> Tensor:
        return torch.as_tensor(array, dtype=torch.float32, device=self.device)
