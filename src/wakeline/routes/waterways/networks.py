"""The paper's two networks. Importing this needs PyTorch."""

from itertools import pairwise

import torch
from torch import Tensor, nn

from wakeline.routes.waterways.inputs import SPLINE_POINTS

_STAGES = ((64, 3), (128, 4), (256, 6), (512, 3))  # inner width and number of blocks
_EXPANSION = 4


class Bottleneck(nn.Module):
    """Convolutions of 1 x 1, 3 x 3 and 1 x 1 beside a shortcut, projected if the shape changes.

    The stride is on the first convolution, as in the original ResNet and TensorFlow's.
    """

    def __init__(self, inputs: int, width: int, stride: int) -> None:
        super().__init__()
        outputs = width * _EXPANSION
        last = _convolution(width, outputs, 1)
        # Every block starts as the identity, which steadies a short run from scratch.
        nn.init.zeros_(last.get_parameter("1.weight"))
        self.residual = nn.Sequential(
            _convolution(inputs, width, 1, stride),
            nn.ReLU(inplace=True),
            _convolution(width, width, 3),
            nn.ReLU(inplace=True),
            last,
        )
        self.shortcut = (
            nn.Identity() if inputs == outputs else _convolution(inputs, outputs, 1, stride)
        )

    def forward(self, maps: Tensor) -> Tensor:
        return torch.relu_(self.residual(maps) + self.shortcut(maps))


class ResNet50(nn.Module):
    """From (images, rows, columns, 3) bytes of any size to one logit a class."""

    def __init__(self, classes: int) -> None:
        super().__init__()
        inputs = 64
        self.features = nn.Sequential(
            _convolution(3, inputs, 7, stride=2),
            nn.ReLU(inplace=True),
            nn.MaxPool2d(3, stride=2, padding=1),
        )
        for stage, (width, blocks) in enumerate(_STAGES):
            for block in range(blocks):
                self.features.append(Bottleneck(inputs, width, 2 if stage and not block else 1))
                inputs = width * _EXPANSION
        self.head = nn.Linear(inputs, classes)
        self.to(memory_format=torch.channels_last)

    def forward(self, images: Tensor) -> Tensor:
        maps = self.features(images.permute(0, 3, 1, 2) / 255)
        logits: Tensor = self.head(maps.mean(dim=(2, 3)))
        return logits


def dense_network(classes: int) -> nn.Module:
    """From the flattened spline points, through 64, 128, 256 and 512 units."""
    widths = (2 * SPLINE_POINTS, 64, 128, 256, 512)
    hidden = [layer for pair in pairwise(widths) for layer in (nn.Linear(*pair), nn.ReLU())]
    return nn.Sequential(*hidden, nn.Linear(widths[-1], classes))


def _convolution(inputs: int, outputs: int, size: int, stride: int = 1) -> nn.Module:
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, size, stride, padding=size // 2, bias=False),
        nn.BatchNorm2d(outputs),
    )
