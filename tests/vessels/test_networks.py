import numpy as np
import pytest
import torch
from torch.nn import functional

from benchmarks.plain_network import PlainNetwork
from wakeline.errors import WakelineError
from wakeline.learning.export import export_onnx
from wakeline.learning.inference import OnnxModel
from wakeline.vessels.networks import BASELINES, SCHEMES, Scheme, build_network

pytestmark = pytest.mark.usefixtures("one_torch_thread")

LENGTHS = torch.tensor([17, 1, 31, 10, 17, 2, 24, 11])
REAL = (torch.arange(31) < LENGTHS[:, None])[..., None]
STEPS = torch.rand(8, 31, 5, generator=torch.Generator().manual_seed(0)) * REAL


def network(name):
    torch.manual_seed(0)
    built = build_network(name, classes=5)
    built(STEPS, LENGTHS)  # moves the batch-norm statistics off their defaults
    return built.eval()


@pytest.mark.parametrize("training", [False, True])
@pytest.mark.parametrize("scheme", ["scheme-4", "scheme-6"])
def test_one_query_equals_full_attention_in_stock_layers(scheme, training):
    fast = network(scheme).double()
    with torch.no_grad():  # untrained attention is nearly uniform, which would hide a wrong query
        fast.branches[1].read.query.weight *= 3000
    plain = PlainNetwork(fast).double()
    results = []
    for each in (fast, plain):
        torch.manual_seed(1)
        steps = STEPS.double().requires_grad_()
        logits = each.train(training)(steps, LENGTHS)
        functional.cross_entropy(logits, torch.arange(8) % 5).backward()
        lstm = next(layer for layer in each.modules() if isinstance(layer, torch.nn.LSTM))
        results.append((logits, steps.grad, lstm.weight_hh_l1.grad))
    torch.testing.assert_close(*results, atol=1e-7, rtol=1e-5)


@pytest.mark.parametrize("name", [*SCHEMES, *BASELINES])
def test_padding_and_batch_mates_change_nothing_before_or_after_export(name):
    built = network(name)
    alone = [built(STEPS[[i], :n], LENGTHS[[i]]) for i, n in enumerate(LENGTHS)]
    expected = torch.cat(alone).detach().numpy()
    assert np.ptp(expected, axis=0).min() > 1e-5
    littered = torch.where(REAL, STEPS, 0.7)
    np.testing.assert_allclose(built(littered, LENGTHS).detach(), expected, atol=1e-6)
    inputs = littered.numpy(), LENGTHS.numpy()
    exported = OnnxModel(export_onnx(built, inputs, padded=True), padded=True)
    np.testing.assert_allclose(exported(*inputs), expected, atol=1e-6)


def test_the_default_has_the_papers_sizes():
    built = build_network("resnet1d-attlstm", classes=5)
    resnet, attlstm = built.branches
    assert [layer.out_features for layer in built.head[1::2]] == [640, 320, 5]
    assert (resnet.stem.norm.num_features, resnet.width, len(resnet.blocks)) == (32, 64, 2)
    assert (attlstm.lstm.num_layers, attlstm.lstm.hidden_size, attlstm.read.heads) == (2, 128, 8)
    assert build_network("scheme-7", classes=5).branches[1].read.head_width == 21


def test_an_unknown_or_empty_network_is_refused():
    with pytest.raises(WakelineError, match=r"choose from .*fishnet"):
        build_network("resnet", classes=5)
    with pytest.raises(WakelineError, match="at least one"):
        build_network(Scheme(blocks=0, lstm_layers=0), classes=5)
