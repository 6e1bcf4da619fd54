"""The papers' experiments: which networks they compare, and in which tables."""

from dataclasses import dataclass

BASELINE = "yolov8n"


@dataclass(frozen=True)
class Table:
    title: str
    networks: tuple[str, ...]
    columns: tuple[str, ...]
    """Names of figures. `{class}` stands for each class in turn."""


@dataclass(frozen=True)
class Grid:
    recipe: str
    tables: tuple[Table, ...]

    @property
    def networks(self) -> list[str]:
        return list(dict.fromkeys(name for table in self.tables for name in table.networks))


def _rows(*changes: str) -> tuple[str, ...]:
    return BASELINE, *(BASELINE + name if name.startswith("+") else name for name in changes)


_MAP = ("val mAP50", "val mAP50-95", "test mAP50", "test mAP50-95")
_BY_CLASS = ("{class} precision", "{class} recall", "{class} F1")
_ONE_CLASS = tuple(f"one-class {name}" for name in ("TP", "FP", "FN", "precision", "recall", "F1"))
_COST = ("parameters (M)", "FP16 size (MB)", "ms a frame", "FPS")
_GARDEN = _rows("+se", "+sss", "+wiou", "sss-yolov8n")
_SMALL_FLAME = _rows(
    "+bifpn",
    "+neck-ema",
    "+nwd",
    "+bifpn+neck-ema",
    "+neck-ema+nwd",
    "+bifpn+nwd",
    "bifpn-ema-yolov8n",
)
_MAIN = _rows("sss-yolov8n", "bifpn-ema-yolov8n", "ember")

GRIDS = {
    "garden": Grid(
        "garden",
        (
            Table("Ablation: mAP and cost (Tables 2 and 5)", _GARDEN, _MAP + _COST),
            Table("Ablation: by class (Table 3)", _GARDEN, _BY_CLASS),
            Table("Attention (Table 4)", _rows("+cbam", "+se"), _BY_CLASS + _COST[:2]),
            Table("Smoke and flame as one class (Tables 6 and 7)", _GARDEN, _ONE_CLASS),
        ),
    ),
    "small-flame": Grid(
        "small-flame",
        (
            Table("Feature fusion (Table 1)", _rows("+bifpn"), _MAP + _COST),
            Table(
                "Attention (Table 2)", _rows("+neck-cbam", "+neck-se", "+neck-ema"), _MAP + _COST
            ),
            Table("Ablation (Table 3)", _SMALL_FLAME, (*_MAP, "{class} AP50 small", *_COST)),
        ),
    ),
    "main": Grid(
        "ember",
        (
            Table("Scores and cost", _MAIN, (*_MAP, "{class} AP50 small", *_COST)),
            Table("By class", _MAIN, _BY_CLASS),
            Table("Smoke and flame as one class", _MAIN, _ONE_CLASS),
        ),
    ),
}
