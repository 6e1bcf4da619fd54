"""Blocks against their formulas, worked out here in NumPy or by hand."""

import math

import numpy as np
import pytest
import torch

from emberwatch.nets.attention import CBAM, EMA, SE
from emberwatch.nets.backbones.shuffle import ShuffleUnit, SPDConv, interleave
from emberwatch.nets.heads.distribution import Distribution
from emberwatch.nets.layers import SPPF, C2f
from emberwatch.nets.necks.bifpn import WeightedSum


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)
    with torch.no_grad():
        yield


def sigmoid(x):
    return 1 / (1 + np.exp(-x))


def dense(layer, x):
    return (x.T @ layer.weight[:, :, 0, 0].numpy().T + layer.bias.numpy()).T


def mlp(layers, z):
    return dense(layers[2], np.maximum(dense(layers[0], z), 0))


def test_se():
    block, x = SE(32), torch.randn(1, 32, 4, 5)
    gate = sigmoid(mlp(block.excite, x[0].numpy().mean((1, 2))))
    np.testing.assert_allclose(block(x)[0], x[0].numpy() * gate[:, None, None], atol=1e-6)


def test_cbam():
    block, x = CBAM(32), torch.randn(32, 4, 5).numpy()
    block.spatial.weight.zero_()[0, :, 3, 3] = torch.tensor([2.0, -1.0])
    gate = sigmoid(mlp(block.channel, x.mean((1, 2))) + mlp(block.channel, x.max((1, 2))))
    y = x * gate[:, None, None]
    expected = y * sigmoid(2 * y.mean(0) - y.max(0))
    np.testing.assert_allclose(block(torch.tensor(x)[None])[0], expected, atol=1e-6)


def test_ema():
    block, features = EMA(32), torch.randn(2, 32, 4, 5)
    block.norm.bias.normal_()
    result = block(features.contiguous(memory_format=torch.channels_last)).reshape(16, 4, 4, 5)
    for x, got in zip(features.view(16, 4, 4, 5).numpy(), result, strict=True):
        rows, columns = (sigmoid(dense(block.strips, x.mean(axis))) for axis in (2, 1))
        gated = x * rows[:, :, None] * columns[:, None, :]
        mean, variance = (f(gated, (1, 2), keepdims=True) for f in (np.mean, np.var))
        x1 = (gated - mean) / np.sqrt(variance + 1e-5) + block.norm.bias.numpy()[:, None, None]
        x2 = block.local(torch.tensor(x)).numpy()
        a1, a2 = (np.exp(b.mean((1, 2))) / np.exp(b.mean((1, 2))).sum() for b in (x1, x2))
        gate = sigmoid(np.tensordot(a1, x2, 1) + np.tensordot(a2, x1, 1))
        np.testing.assert_allclose(got, x * gate, atol=1e-5)


def test_weighted_sum_normalises_and_ignores_negative_weights():
    block = WeightedSum(3)
    block.weights[:] = torch.tensor([1.0, 3.0, -5.0])
    result = block([torch.tensor([value]) for value in (2.0, 4.0, 100.0)])
    assert result.item() == pytest.approx(14 / 4.0001)


def test_space_to_depth_loses_nothing():
    x = torch.arange(2 * 4 * 6.0).view(1, 2, 4, 6)
    moved = SPDConv(2, 8)[0](x)
    assert moved.shape == (1, 8, 2, 3)
    assert moved[0, :4, 0, 0].tolist() == [0, 1, 6, 7]
    assert torch.equal(moved.flatten().sort().values, x.flatten())


def test_channel_shuffle_and_the_half_that_a_unit_passes_by():
    x = torch.randn(2, 8, 4, 6)
    assert torch.equal(interleave(*x.chunk(2, 1)), torch.nn.functional.channel_shuffle(x, 2))
    assert torch.equal(ShuffleUnit(8, down=False)(x)[:, ::2], x[:, :4])
    assert ShuffleUnit(8, down=True)(x).shape == (2, 16, 2, 3)


def test_sppf_is_pooling_at_5_9_and_13():
    block, x = SPPF(8, 8).eval(), torch.randn(1, 8, 16, 16)
    pools = [torch.nn.functional.max_pool2d(block.reduce(x), k, 1, k // 2) for k in (1, 5, 9, 13)]
    torch.testing.assert_close(block(x), block.merge(torch.cat(pools, 1)))


@pytest.mark.parametrize("residual", [False, True])
def test_c2f_with_silent_bottlenecks(residual):
    block, x = C2f(8, 8, depth=2, residual=residual).eval(), torch.randn(1, 8, 4, 4)
    for parameter in block.bottlenecks.parameters():
        parameter.zero_()
    stages = [block.bypass(x), block.entry(x), *[block.entry(x) * residual] * 2]
    torch.testing.assert_close(block(x), block.merge(torch.cat(stages, 1)))


def test_distribution_decoding_and_focal_loss():
    head, chances = Distribution((8, 8, 8), 2), torch.full((4, 16), 1e-12)
    chances[:, 2], chances[:, 3] = 0.6, 0.4
    sides = chances.log().view(1, 64)
    assert head.distances(sides)[0].tolist() == pytest.approx([2.4] * 4)
    loss = head.side_losses(sides, torch.full((1, 4), 2.25))["dfl"]
    assert loss.item() == pytest.approx(-0.75 * math.log(0.6) - 0.25 * math.log(0.4))
    assert head.side_losses(sides, torch.full((1, 4), 99.0))["dfl"].item() == pytest.approx(
        -math.log(1e-12)
    )
