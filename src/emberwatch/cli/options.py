"""Options that several commands share."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

SETTINGS_FILE = Path("emberwatch.yaml")

Model = Annotated[
    Path | None, Option(help="A model file from `export`.", show_default="the shipped model")
]
Size = Annotated[
    int | None,
    Option(help="The longer side at which pictures are looked at.", show_default="the model's"),
]
Confidence = Annotated[
    float | None,
    Option(min=0, max=1, help="The lowest score that counts.", show_default="the model's"),
]
Backend = Annotated[
    str | None, Option(help="openvino or onnxruntime.", show_default="the fastest for the job")
]
Data = Annotated[
    list[Path], Option(help="A YOLO, COCO or VOC dataset. Repeat it to merge several.")
]
Cluster = Annotated[
    str | None, Option(metavar="ADDRESS", help="A Dask scheduler, whose workers do the looking.")
]
PrivateNetwork = Annotated[
    bool, Option("--private-network", help="Allow --cluster without TLS beyond this machine.")
]
SecondLook = Annotated[
    bool | None,
    Option(
        help="Have a stronger network check the best boxes.", show_default="with the shipped model"
    ),
]
Json = Annotated[bool, Option("--json", help="Print JSON Lines.")]
Sensitivity = Annotated[Literal["low", "normal", "high"], Option(help="The alarm's.")]
Sources = Annotated[
    list[str] | None,
    Argument(help="One settings file; or stream URLs, webcams (0) and video files."),
]
DataDir = Annotated[
    Path | None, Option(help="Where incidents are kept.", show_default="emberwatch-data")
]
Host = Annotated[str | None, Option(help="Where the console listens.", show_default="127.0.0.1")]
Port = Annotated[int | None, Option(min=0, max=65535, show_default="8470, or a free one")]
Config = Annotated[
    Path | None, Option(help="A settings file.", show_default="emberwatch.yaml, if there is one")
]
