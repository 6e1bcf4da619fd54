"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Option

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
    list[Path], Option(help="A YOLO dataset's folder or data.yaml. Repeat it to merge several.")
]
Json = Annotated[bool, Option("--json", help="Print JSON Lines.")]
