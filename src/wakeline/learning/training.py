"""The one training loop, shared by every network. Importing it needs PyTorch."""

import logging
import math
from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from rich.console import Console
from rich.progress import Progress
from torch import Tensor, nn
from torch.nn import functional

from wakeline.errors import WakelineError
from wakeline.learning.checkpoints import fingerprint, load_checkpoint, save_checkpoint
from wakeline.learning.devices import best_device, computes_in_bfloat16
from wakeline.learning.examples import Epoch, Examples, Inputs, Recipe, batch_of

log = logging.getLogger("wakeline")

Augment = Callable[[Inputs, np.random.Generator], Inputs]

_WARM_UP = 0.15  # share of a one-cycle run
_OPTIMISERS: dict[str, Callable[..., torch.optim.Optimizer]] = {
    "adam": torch.optim.Adam,
    "adamw": torch.optim.AdamW,
    "radam": torch.optim.RAdam,
}


@dataclass(frozen=True)
class Trained:
    """A network on the CPU in evaluation mode, and how it got there."""

    network: nn.Module
    history: list[Epoch]


def train(
    build: Callable[[], nn.Module],
    training: Examples,
    validation: Examples | None,
    recipe: Recipe,
    *,
    augment: Augment | None = None,
    checkpoint: Path | None = None,
    title: str = "Training",
) -> Trained:
    """Fit ``build()``, a network from inputs to logits, by cross-entropy.

    ``augment`` alters each training batch. With a ``checkpoint`` path the state is saved after
    every epoch, the same call carries on from there, and the file is removed at the end. Every
    epoch is seeded afresh, so a resumed run gives the weights of an unbroken one. On a given
    CPU and thread count the result depends only on the arguments.
    """
    if len(training) < 2:
        raise WakelineError("There are fewer than two examples to train on; give more data.")
    with torch.random.fork_rng(devices=[]), _progress_bar() as bar:
        torch.manual_seed(recipe.seed)
        run = _Run(build().to(best_device()), training, validation or None, recipe, augment)
        name = run.fingerprint() if checkpoint else ""
        if checkpoint and (state := load_checkpoint(checkpoint, name)):
            run.restore(state)
            log.info("%s: carrying on after epoch %d.", title, len(run.history))
        task = bar.add_task(title, total=run.total_steps, completed=run.steps)
        while not run.finished():
            for _ in run.epoch():
                bar.advance(task)
            bar.update(task, description=f"{title}: {_describe(run.history[-1])}")
            log.debug("%s: %s", title, _describe(run.history[-1]))
            if checkpoint and not run.finished():
                save_checkpoint(checkpoint, name, run.state())
    if run.best_weights:
        run.network.load_state_dict(run.best_weights)
    if checkpoint:
        checkpoint.unlink(missing_ok=True)
    return Trained(run.network.cpu().eval(), run.history)


@dataclass
class _Run:
    """Everything that changes during training."""

    network: nn.Module
    training: Examples
    validation: Examples | None
    recipe: Recipe
    augment: Augment | None
    history: list[Epoch] = field(default_factory=list)
    best_weights: dict[str, Tensor] = field(default_factory=dict)

    def __post_init__(self) -> None:
        recipe = self.recipe
        self.device = next(self.network.parameters()).device
        self.bfloat16 = recipe.bfloat16 and computes_in_bfloat16(self.device)
        self.optimiser = _OPTIMISERS[recipe.optimiser](
            self.network.parameters(), lr=recipe.learning_rate, weight_decay=recipe.weight_decay
        )
        # Batches are of near-equal size, as a last one of a single example breaks batch norm.
        count = len(self.training)
        self.batches = min(math.ceil(count / recipe.batch_size), count // 2)
        self.total_steps = self.batches * recipe.epochs
        if recipe.max_steps is not None:
            self.total_steps = min(self.total_steps, recipe.max_steps)

    @property
    def steps(self) -> int:
        return self.history[-1].steps if self.history else 0

    def finished(self) -> bool:
        patience = self.recipe.patience
        stalled = patience is not None and self._epochs_since_best() >= max(patience, 1)
        return stalled or self.steps >= self.total_steps

    def epoch(self) -> Iterator[None]:
        """Train for one epoch, yielding after each batch, then validate."""
        number = len(self.history) + 1
        random = np.random.default_rng([self.recipe.seed, number])
        torch.manual_seed(int(random.integers(2**63)))
        batches = np.array_split(self._draw(random), self.batches)
        batches = batches[: self.total_steps - self.steps]
        self.network.train()
        totals = torch.zeros(3, device=self.device)
        for step, rows in enumerate(batches, start=self.steps):
            for group in self.optimiser.param_groups:
                group["lr"] = self._learning_rate(step)
            sums = self._measure(self.training, rows, random)
            self.optimiser.zero_grad()
            torch.autograd.backward(sums[0] / len(rows))
            self.optimiser.step()
            totals += sums.detach()
            yield
        loss, accuracy = _means(totals)
        if not math.isfinite(loss):
            raise WakelineError("Training diverged; lower the learning rate or check the inputs.")
        steps = self.steps + len(batches)
        self.history.append(Epoch(number, steps, loss, accuracy, *self._validate()))
        if self.validation and self.recipe.patience is not None and not self._epochs_since_best():
            self.best_weights = {k: v.clone() for k, v in self.network.state_dict().items()}

    def fingerprint(self) -> str:
        sides = [side for side in (self.training, self.validation) if side]
        arrays = [array for side in sides for array in (*side.inputs, side.labels, side.weights)]
        return fingerprint(self.network, self.recipe, self.augment is None, *arrays)

    def state(self) -> dict[str, Any]:
        return {
            "weights": self.network.state_dict(),
            "best_weights": self.best_weights,
            "optimiser": self.optimiser.state_dict(),
            "history": [asdict(epoch) for epoch in self.history],
        }

    def restore(self, state: dict[str, Any]) -> None:
        self.network.load_state_dict(state["weights"])
        self.optimiser.load_state_dict(state["optimiser"])
        self.best_weights = state["best_weights"]
        self.history = [Epoch(**epoch) for epoch in state["history"]]

    def _draw(self, random: np.random.Generator) -> NDArray[np.int64]:
        """One epoch's examples, in order."""
        weights, count = self.training.weights, len(self.training)
        if weights is None or not self.recipe.resample:
            return random.permutation(count)
        return random.choice(count, count, p=weights / weights.sum())

    def _measure(
        self, examples: Examples, rows: NDArray[np.int64], random: np.random.Generator | None
    ) -> Tensor:
        """A batch's weighted sums of loss, hits and examples. ``random`` is None in validation."""
        inputs = batch_of(examples.inputs, rows, examples.padded)
        if self.augment and random:
            inputs = self.augment(inputs, random)
        with torch.autocast(self.device.type, torch.bfloat16, enabled=self.bfloat16):
            logits = self.network(*map(self._tensor, inputs))
        labels = self._tensor(examples.labels[rows].astype(np.int64))
        losses = functional.cross_entropy(logits.float(), labels, reduction="none")
        terms = torch.stack([losses, logits.argmax(dim=1) == labels, torch.ones_like(losses)])
        if examples.weights is not None and not (random and self.recipe.resample):
            terms = terms * self._tensor(examples.weights[rows].astype(np.float32))
        return terms.sum(dim=1)

    def _validate(self) -> tuple[float, float] | tuple[None, None]:
        if not self.validation:
            return None, None
        self.network.eval()
        held = self.validation
        order = np.argsort(held.inputs[1], kind="stable") if held.padded else np.arange(len(held))
        batches = np.array_split(order, math.ceil(len(held) / self.recipe.batch_size))
        with torch.no_grad():
            return _means(torch.stack([self._measure(held, rows, None) for rows in batches]).sum(0))

    def _epochs_since_best(self) -> int:
        losses = [e.validation_loss for e in self.history if e.validation_loss is not None]
        return len(losses) - 1 - int(np.argmin(losses)) if losses else 0

    def _learning_rate(self, step: int) -> float:
        if self.recipe.schedule == "constant":
            return self.recipe.learning_rate
        done = (step + 0.5) / self.total_steps
        annealing = (1 + math.cos(math.pi * max(done - _WARM_UP, 0) / (1 - _WARM_UP))) / 2
        return self.recipe.learning_rate * min(done / _WARM_UP, annealing)

    def _tensor(self, values: NDArray[Any]) -> Tensor:
        return torch.from_numpy(np.ascontiguousarray(values)).to(self.device)


def _means(totals: Tensor) -> tuple[float, float]:
    loss, hits, count = totals.tolist()
    return loss / count, hits / count


def _describe(epoch: Epoch) -> str:
    text = f"epoch {epoch.epoch}, loss {epoch.loss:.3f}"
    if epoch.validation_accuracy is not None:
        text += f", validation accuracy {epoch.validation_accuracy:.1%}"
    return text


def _progress_bar() -> Progress:
    console = Console(stderr=True)
    return Progress(console=console, transient=True, disable=not console.is_terminal)
