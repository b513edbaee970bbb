"""ResNet1D-AttLSTM as the paper draws it, in stock PyTorch layers: the yardstick for speed.

Every window is padded to 60 points and attention is computed for every step. Padding is masked,
so with the same weights it gives Wakeline's logits and gradients, which the tests check.
"""

import copy

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from wakeline.vessels.networks import Scheme, build_network

LONGEST = 60


class PlainUnit(nn.Module):
    def __init__(self, unit: nn.Module) -> None:
        super().__init__()
        outputs, inputs = unit.kernel.out_features, unit.kernel.in_features // 3
        self.conv = nn.Conv1d(inputs, outputs, kernel_size=3, padding=1)
        weight = unit.kernel.weight.reshape(outputs, 3, inputs).transpose(1, 2)
        self.conv.load_state_dict({"weight": weight, "bias": unit.kernel.bias})
        self.norm = unit.norm

    def forward(self, steps: Tensor, real: Tensor) -> Tensor:
        convolved = self.conv((steps * real[..., None]).transpose(1, 2)).transpose(1, 2)
        if not self.training:
            return torch.relu(self.norm(convolved.transpose(1, 2))).transpose(1, 2)
        normed = torch.zeros_like(convolved)
        normed[real] = self.norm(convolved[real])  # statistics of real points only
        return torch.relu(normed)


class PlainNetwork(nn.Module):
    """A copy of the weights of one of Schemes 4 to 6, by default an untrained Scheme 6."""

    def __init__(self, fast: nn.Module | None = None) -> None:
        super().__init__()
        fast = copy.deepcopy(fast) if fast else build_network(Scheme(), classes=5)
        resnet, attlstm = fast.branches
        self.stem = PlainUnit(resnet.stem)
        self.blocks = nn.ModuleList(
            nn.ModuleList([PlainUnit(block.first), PlainUnit(block.second), block.shortcut])
            for block in resnet.blocks
        )
        read = attlstm.read
        self.lstm, self.embed, self.head = attlstm.lstm, read.embed, fast.head
        self.attention = nn.MultiheadAttention(attlstm.width, read.heads, batch_first=True)
        any_key_bias = torch.ones(attlstm.width)
        self.attention.load_state_dict(
            {
                "in_proj_weight": torch.cat(
                    [read.query.weight, read.key.weight, read.value.weight]
                ),
                "in_proj_bias": torch.cat([read.query.bias, any_key_bias, read.value.bias]),
                "out_proj.weight": read.output.weight,
                "out_proj.bias": read.output.bias,
            }
        )

    def forward(self, steps: Tensor, lengths: Tensor) -> Tensor:
        steps = nn.functional.pad(steps, (0, 0, 0, LONGEST - steps.shape[1]))
        real = torch.arange(LONGEST) < lengths[:, None]
        maps = self.stem(steps, real)
        for first, second, shortcut in self.blocks:
            maps = torch.relu(second(first(maps, real), real) + shortcut(maps))
        pooled = (maps * real[..., None]).sum(dim=1) / lengths[:, None]
        states = self.embed(self.lstm(steps)[0])
        attended, _ = self.attention(
            states, states, states, key_padding_mask=~real, need_weights=False
        )
        last = attended[torch.arange(len(steps)), lengths - 1]
        return self.head(torch.cat([pooled, last], dim=1))

    @torch.inference_mode()
    def predict(
        self, steps: NDArray[np.float32], lengths: NDArray[np.int64]
    ) -> NDArray[np.float32]:
        """Logits for `Scaling.inputs`, in the paper's batches of 256."""
        self.eval()
        batches = zip(torch.tensor(steps).split(256), torch.tensor(lengths).split(256), strict=True)
        return torch.cat([self(*batch) for batch in batches]).numpy()
