"""timm's published weights."""

from huggingface_hub import hf_hub_download
from safetensors.torch import load_file
from torch import Tensor

from emberwatch.errors import EmberwatchError


def download_weights(name: str) -> dict[str, Tensor]:
    # Asking for this file by name rules out timm's fallback, which is a pickle.
    try:
        return load_file(hf_hub_download(f"timm/{name}", "model.safetensors"))
    except Exception as error:  # The hub's client raises its HTTP library's errors too.
        raise EmberwatchError(
            f"could not download the pretrained backbone timm/{name} "
            f"({type(error).__name__}); to train without it, add --no-pretrained"
        ) from error
