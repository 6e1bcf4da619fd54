import pytest
import timm
import torch

from emberwatch.errors import EmberwatchError
from emberwatch.nets.backbones.mobilenet import PRETRAINED, MobileNetV4


def test_the_pretrained_stem_reads_raw_pixels_as_timm_s_reads_normalised_ones():
    backbone = MobileNetV4(torch.nn.Identity)
    try:
        backbone.load_pretrained()
    except EmberwatchError as error:
        pytest.skip(str(error))
    source = timm.create_model(PRETRAINED, pretrained=True).eval()
    images = torch.rand(1, 3, 64, 64)
    mean, std = (torch.tensor(source.pretrained_cfg[key]).view(3, 1, 1) for key in ("mean", "std"))
    expected = source.blocks[0](source.bn1(source.conv_stem((images - mean) / std)))
    # The first row and column see the padding, which is black here and grey there.
    inner = (..., slice(1, None), slice(1, None))
    torch.testing.assert_close(
        backbone.eval().stem(images)[inner], expected[inner], atol=1e-3, rtol=0
    )
