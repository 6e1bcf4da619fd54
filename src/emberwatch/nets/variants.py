"""The networks by name. A name is a base and any changes to it, as in `yolov8n+bifpn+nwd`."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, cast

from torch import nn

from emberwatch.errors import EmberwatchError
from emberwatch.nets.attention import CBAM, EMA, SE, Attention
from emberwatch.nets.backbones.csp import CSP
from emberwatch.nets.backbones.mobilenet import MobileNetV4
from emberwatch.nets.backbones.shuffle import Shuffle
from emberwatch.nets.branches import with_branch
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


_ADDED = re.compile(r"\+added([1-9]\d*)(?=(?:\+added[1-9]\d*)*$)")
"""At the end of a name: that many more classes, in a branch of their own."""


def variant(name: str) -> Variant:
    base, *changes = _ADDED.sub("", name).split("+")
    if base not in BASES or not set(changes) <= set(CHANGES):
        raise EmberwatchError(
            f"no network is named {name!r}; start from one of {', '.join(BASES)}, "
            f"and add any of +{', +'.join(CHANGES)}"
        )
    return replace(BASES[base], **{k: v for change in changes for k, v in CHANGES[change].items()})


def build(name: str, classes: int) -> Network:
    parts, branches = variant(name), list(map(int, _ADDED.findall(name)))
    if sum(branches) >= classes:
        raise EmberwatchError(f"{name} needs more than {classes} classes")
    backbone = parts.backbone(parts.backbone_attention)
    neck = parts.neck(backbone.channels, parts.neck_attention)
    network = Network(backbone, neck, parts.head(neck.channels, classes - sum(branches)))
    for count in branches:
        network = with_branch(network, parts.head(neck.channels, count))
    return network


def add_classes(name: str, network: Network, count: int) -> tuple[str, Network]:
    """A trained network with a new branch, and its name. Only the branch can be trained."""
    network = with_branch(network, variant(name).head(network.neck.channels, count))
    for part in (network.backbone, network.neck.old, network.head.old):
        cast(nn.Module, part).eval().requires_grad_(False)
    return f"{name}+added{count}", network
