"""Building a quiet, resumable Trainer."""

import io
import logging
import signal
import time
import warnings
from collections.abc import Sequence
from datetime import timedelta
from pathlib import Path
from typing import Any, Literal

import lightning
import torch
from lightning.pytorch.callbacks import Checkpoint
from lightning.pytorch.loggers import Logger
from lightning.pytorch.plugins import TorchCheckpointIO
from lightning.pytorch.strategies import DDPStrategy
from pydantic import PositiveInt
from tqdm import tqdm

from topozoo.errors import InputError
from topozoo.runs.files import atomic
from topozoo.runs.recipes import Settings

CHECKPOINT = "last.ckpt"


class Hardware(Settings):
    """Where to run; the names are those of `lightning.Trainer`."""

    accelerator: Literal["auto", "cpu", "cuda"] = "auto"
    devices: PositiveInt = 1
    num_nodes: PositiveInt = 1
    precision: Literal["32-true", "bf16-mixed", "16-mixed"] = "32-true"


def build_trainer(
    hardware: Hardware,
    callbacks: Sequence[lightning.Callback] = (),
    work: Path | None = None,
    logger: Logger | None = None,
    checkpoint_steps: int | None = None,
    **options: Any,
) -> lightning.Trainer:
    """With a `work` folder it checkpoints there, every `checkpoint_steps` or else every 20 seconds."""
    logging.getLogger("lightning.pytorch").setLevel(logging.WARNING)
    logging.getLogger("lightning.fabric").setLevel(logging.WARNING)
    warnings.filterwarnings("ignore", category=UserWarning, module="lightning")
    warnings.filterwarnings("ignore", category=FutureWarning, module="lightning")
    gpus = torch.cuda.device_count()
    accelerator = hardware.accelerator if hardware.accelerator != "auto" else "cuda" if gpus else "cpu"
    if accelerator == "cuda" and hardware.devices > gpus:
        raise InputError(f"the recipe asks for {hardware.devices} CUDA devices, and this machine has {gpus}")
    if work:
        callbacks = [*callbacks, Saver(work / CHECKPOINT, checkpoint_steps)]
    distributed = hardware.devices * hardware.num_nodes > 1
    return lightning.Trainer(
        accelerator=accelerator,
        devices=hardware.devices,
        num_nodes=hardware.num_nodes,
        precision=hardware.precision,
        # Ranks wait for each other's physics, which may be a user's slow solver.
        strategy=DDPStrategy(timeout=timedelta(days=1)) if distributed else "auto",
        callbacks=list(callbacks),
        logger=logger or False,
        plugins=[AtomicCheckpoints()],
        enable_checkpointing=work is not None,
        enable_progress_bar=False,
        enable_model_summary=False,
        **{"max_epochs": -1, "log_every_n_steps": 10, **options},
    )


def fit(trainer: lightning.Trainer, model: lightning.LightningModule, work: Path | None, **data: Any) -> None:
    """Train, from the checkpoint in `work` if there is one."""
    resume = work / CHECKPOINT if work and (work / CHECKPOINT).exists() else None
    on_ctrl_c = signal.getsignal(signal.SIGINT)
    try:
        trainer.fit(model, ckpt_path=resume, weights_only=True, **data)
    except SystemExit:  # Lightning's answer to Ctrl-C and to SIGTERM, the latter with status 0
        signal.signal(signal.SIGINT, on_ctrl_c)  # it also turns Ctrl-C off, which a notebook would keep
        raise KeyboardInterrupt from None


def compute_used(trainer: lightning.Trainer, seconds: float) -> str:
    """For a card."""
    on_gpu = trainer.strategy.root_device.type == "cuda"
    device = torch.cuda.get_device_name() if on_gpu else f"{torch.get_num_threads()}-thread CPU process"
    return f"{seconds / 60:.1f} minutes on {trainer.world_size} x {device}"


class Saver(Checkpoint):
    """One checkpoint, rewritten when training starts and then every `steps`, or else every `seconds`."""

    seconds = 20

    def __init__(self, path: Path, steps: int | None) -> None:
        self.path, self.steps = path, steps

    def on_train_start(self, trainer: lightning.Trainer, model: lightning.LightningModule) -> None:
        self.saved_step, self.saved_time = trainer.global_step, time.monotonic()
        if not trainer.ckpt_path:
            trainer.save_checkpoint(self.path)

    def on_train_batch_end(self, trainer: lightning.Trainer, *args: Any, **kwargs: Any) -> None:
        if self.steps:
            due = trainer.global_step % self.steps == 0
        else:  # ranks must agree, and their clocks do not
            due = trainer.strategy.broadcast(time.monotonic() - self.saved_time > self.seconds)
            due &= (
                trainer.global_step != trainer.max_steps and not trainer.should_stop
            )  # a resume needs a step
        if due and trainer.global_step > self.saved_step:
            trainer.save_checkpoint(self.path)
            self.saved_step, self.saved_time = trainer.global_step, time.monotonic()


class AtomicCheckpoints(TorchCheckpointIO):
    """Lightning stages its file in the temporary folder, and a move from another disk can be cut short."""

    def save_checkpoint(self, checkpoint: dict[str, Any], path: Any, storage_options: Any = None) -> None:
        content = io.BytesIO()  # torch.save would turn a full disk into an obscure RuntimeError
        torch.save(checkpoint, content)
        with atomic(Path(path)) as scratch:
            scratch.write_bytes(content.getbuffer())


class Stopwatch(lightning.Callback):
    """Seconds of fitting, summed over resumes."""

    def __init__(self) -> None:
        self.started = time.perf_counter()

    @property
    def seconds(self) -> float:
        return time.perf_counter() - self.started

    def state_dict(self) -> dict[str, Any]:
        return {"seconds": self.seconds}

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        self.started -= state_dict["seconds"]


class Progress(lightning.Callback):
    """One bar over all steps, on standard error; Lightning's own is per epoch and on standard output."""

    def on_train_start(self, trainer: lightning.Trainer, model: lightning.LightningModule) -> None:
        total, hidden = trainer.estimated_stepping_batches, not trainer.is_global_zero
        self.bar = tqdm(
            desc="Training", total=total, initial=trainer.global_step, disable=hidden, mininterval=1
        )

    def on_train_batch_end(self, trainer: lightning.Trainer, *args: Any, **kwargs: Any) -> None:
        self.bar.set_postfix(trainer.progress_bar_metrics, refresh=False)
        self.bar.update(trainer.global_step - self.bar.n)

    def on_train_end(self, trainer: lightning.Trainer, model: lightning.LightningModule) -> None:
        self.bar.close()

    def on_exception(self, trainer: lightning.Trainer, *args: Any, **kwargs: Any) -> None:
        if hasattr(self, "bar"):
            self.bar.close()
