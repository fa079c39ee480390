"""Gets a model's weights into memory: downloads them once, and quantises them once. Runs in the worker only."""

import hashlib
import shutil
import time
from collections.abc import Callable
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path
from typing import Any

import mistralrs
from filelock import FileLock
from huggingface_hub import snapshot_download
from huggingface_hub.utils.tqdm import tqdm

from quality_studio.catalog.context import folder_config
from quality_studio.catalog.names import model_folder
from quality_studio.errors import QualityError
from quality_studio.system.user_dirs import cache_dir

Say = Callable[[str], None]

_FILES = ["*.json", "*.jinja", "*.safetensors"]  # no code and no pickles
_PROGRESS_SECONDS = 5


def find_weights(model: str, say: Say) -> Path:
    """Does not ask the hub about a model that has been loaded before."""
    if folder := model_folder(model):
        return folder
    with suppress(OSError, QualityError):
        folder = Path(snapshot_download(model, allow_patterns=_FILES, ignore_patterns="*/*", local_files_only=True))
        if _marker(folder).exists():
            return folder
    try:
        return Path(snapshot_download(model, allow_patterns=_FILES, ignore_patterns="*/*", tqdm_class=_bar(model, say)))
    except Exception as error:  # the hub passes on the errors of its HTTP client, which have no common base
        raise QualityError(
            "model-not-downloaded",
            f"Cannot download {model}: {str(error).partition(chr(10))[0].rstrip('.')}.",
            f"Check the name and the network; a gated model needs HF_TOKEN. For a folder, write ./{model}.",
        ) from error


def load(folder: Path, say: Say) -> mistralrs.Runner:
    quantisation = _quantisation(folder)
    if not any(folder.glob("*.safetensors")):
        raise QualityError("bad-model-folder", f"{folder} has no *.safetensors.", "Choose a model with such weights.")
    marker = _marker(folder)
    copy = marker.parent
    copy.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(copy.with_suffix(".lock")):
        if marker.exists():
            with suppress(ValueError):  # a damaged copy is made again
                return _runner(folder, None, from_uqff=sorted(map(str, copy.glob("*.uqff"))))
        say("Quantising the model. This is done once and can take a few minutes.")
        shutil.rmtree(copy, ignore_errors=True)
        copy.mkdir()
        runner = _runner(folder, quantisation, write_uqff=str(copy / "model.uqff"))
        marker.touch()
        return runner


def _quantisation(folder: Path) -> str:
    """Q4K is by far the fastest on a CPU, but needs rows in blocks of 256, and its own fallback is the slowest."""
    return "Q8_0" if folder_config(folder).hidden_size % 256 else "Q4K"


def _runner(folder: Path, quantisation: str | None, **files: Any) -> mistralrs.Runner:
    which: Any = mistralrs.Which.Plain(model_id=str(folder), **files)
    # On a CPU, mistralrs never evicts a cached prompt, so memory would grow with every call.
    return mistralrs.Runner(which, in_situ_quant=quantisation, max_seqs=1, prefix_cache_n=0, token_source="none")


def _marker(folder: Path) -> Path:
    """The file that says that the quantised copy of exactly these weights is complete."""
    weights = [(path.name, path.stat().st_size, path.stat().st_mtime_ns) for path in folder.glob("*.safetensors")]
    identity = ascii((str(folder.resolve()), sorted(weights), _quantisation(folder), version("mistralrs")))
    return cache_dir() / "models" / hashlib.sha256(identity.encode()).hexdigest()[:16] / "complete"


def _bar(model: str, say: Say) -> type[tqdm]:
    """Progress as whole lines, which suit a log and do not break a live display."""
    said_at = time.monotonic() - _PROGRESS_SECONDS

    class Lines(tqdm):
        def __init__(self, *args: Any, **options: Any) -> None:
            super().__init__(*args, **options | {"disable": False})  # type: ignore[no-untyped-call]

        def display(self, *_: Any, **__: Any) -> None:
            nonlocal said_at
            under_way = self.unit == "B" and 1e6 < self.n < (self.total or 0)
            if under_way and time.monotonic() - said_at >= _PROGRESS_SECONDS:
                said_at = time.monotonic()
                say(f"Downloading {model}: {self.n / 1e6:,.0f} of {self.total / 1e6:,.0f} MB")

    return Lines
