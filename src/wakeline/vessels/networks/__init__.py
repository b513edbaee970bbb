"""The vessel-type paper's networks, found by name. Only building one needs PyTorch.

Each takes ``steps``, (windows, points, inputs) padded at the end, and ``lengths``, the real points
of each window, and returns (windows, classes) logits that do not depend on the padding.
"""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from wakeline.errors import WakelineError, require

if TYPE_CHECKING:
    from torch import nn

FEATURES = ("lon", "lat", "sog", "cog", "time_of_day")


@dataclass(frozen=True)
class Scheme:
    """The sizes of a ResNet1D-AttLSTM. Zero blocks, layers or heads leave that part out."""

    blocks: int = 2
    lstm_layers: int = 2
    heads: int = 8
    attention_width: int = 256
    lstm_width: int = 128
    stem_width: int = 32
    block_width: int = 64
    dropout: float = 0.3


SCHEMES = {
    "scheme-1": Scheme(blocks=1, lstm_layers=0, heads=0),
    "scheme-2": Scheme(blocks=0, heads=0),
    "scheme-3": Scheme(blocks=1, heads=0),
    "scheme-4": Scheme(blocks=1, heads=4, attention_width=128),
    "scheme-5": Scheme(heads=4, attention_width=128),
    "scheme-6": Scheme(),
    "scheme-7": Scheme(blocks=3, heads=12),
}
PAPER_NETWORK = "resnet1d-attlstm"  # Scheme 6, which the paper describes though it names Scheme 5
BASELINES = ("fishnet", "pgru", "cnn-lstm")
NETWORKS = (PAPER_NETWORK, *SCHEMES, *BASELINES)


def check_network(network: str | Scheme) -> None:
    """Refuse a name that is not in ``NETWORKS``."""
    if isinstance(network, str) and network not in NETWORKS:
        raise WakelineError(f"There is no network {network!r}; choose from {', '.join(NETWORKS)}.")


def build_network(network: str | Scheme, classes: int, inputs: int = len(FEATURES)) -> nn.Module:
    """An untrained network, by name or with sizes of your own."""
    check_network(network)
    require("torch", extra="train")
    from wakeline.vessels.networks.baselines import CnnLstm, FishNet, PartitionedGru
    from wakeline.vessels.networks.resnet_attlstm import ResNetAttLstm

    if isinstance(network, Scheme):
        return ResNetAttLstm(network, inputs, classes)
    if network in BASELINES:
        baseline = {"fishnet": FishNet, "pgru": PartitionedGru, "cnn-lstm": CnnLstm}[network]
        return baseline(inputs, classes)
    return ResNetAttLstm(SCHEMES.get(network, Scheme()), inputs, classes)
