"""The networks by name. A name is a base and any changes to it, as in `yolov8n+bifpn+nwd`."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from torch import nn

from emberwatch.errors import EmberwatchError
from emberwatch.nets.attention import CBAM, EMA, SE, Attention
from emberwatch.nets.backbones.csp import CSP
from emberwatch.nets.backbones.mobilenet import MobileNetV4
from emberwatch.nets.backbones.shuffle import Shuffle
from emberwatch.nets.heads.distribution import Distribution
from emberwatch.nets.heads.log_distance import LogDistance
from emberwatch.nets.necks.additive import Additive
from emberwatch.nets.necks.bifpn import BiFPN
from emberwatch.nets.necks.pan import PAN
from emberwatch.nets.network import Backbone, Head, Neck, Network


@dataclass(frozen=True)
class Variant:
    backbone: Callable[[Attention], Backbone]
    neck: Callable[[tuple[int, ...], Attention], Neck]
    head: Callable[[tuple[int, ...], int], Head]
    backbone_attention: Attention = nn.Identity
    neck_attention: Attention = nn.Identity
    box_loss: str = "ciou"


BASES = {
    "ember": Variant(MobileNetV4, Additive, LogDistance),
    "yolov8n": Variant(CSP, PAN, Distribution),
    "sss-yolov8n": Variant(Shuffle, PAN, Distribution, backbone_attention=SE, box_loss="wiou"),
    "bifpn-ema-yolov8n": Variant(CSP, BiFPN, Distribution, neck_attention=EMA, box_loss="nwd"),
}
_ATTENTION: dict[str, Attention] = {"se": SE, "cbam": CBAM, "ema": EMA}
CHANGES: dict[str, dict[str, Any]] = {
    "csp": {"backbone": CSP},
    "sss": {"backbone": Shuffle},
    "mobilenet": {"backbone": MobileNetV4},
    "pan": {"neck": PAN},
    "bifpn": {"neck": BiFPN},
    "additive": {"neck": Additive},
    **{name: {"backbone_attention": block} for name, block in _ATTENTION.items()},
    **{f"neck-{name}": {"neck_attention": block} for name, block in _ATTENTION.items()},
    **{name: {"box_loss": name} for name in ("ciou", "wiou", "nwd", "nwd-ciou")},
}


def variant(name: str) -> Variant:
    base, *changes = name.split("+")
    if base not in BASES or not set(changes) <= set(CHANGES):
        raise EmberwatchError(
            f"no network is named {name!r}; start from one of {', '.join(BASES)}, "
            f"and add any of +{', +'.join(CHANGES)}"
        )
    return replace(BASES[base], **{k: v for change in changes for k, v in CHANGES[change].items()})


def build(name: str, classes: int) -> Network:
    parts = variant(name)
    backbone = parts.backbone(parts.backbone_attention)
    neck = parts.neck(backbone.channels, parts.neck_attention)
    return Network(backbone, neck, parts.head(neck.channels, classes))
