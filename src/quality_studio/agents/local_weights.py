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

ShowProgress = Callable[[str], None]

_FILES = ["*.json", "*.jinja", "*.safetensors"]  # no code and no pickles
_PROGRESS_SECONDS = 5


def find_weights(model: str, show_progress: ShowProgress) -> Path:
    """Returns the folder with the model's files, downloading them if need be.

    The hub is not asked about a model that has been loaded before.
    """
    if folder := model_folder(model):
        return folder
    with suppress(OSError, QualityError):
        folder = Path(snapshot_download(model, allow_patterns=_FILES, ignore_patterns="*/*", local_files_only=True))
        if _completion_marker(folder).exists():
            return folder
    progress_bar = _progress_bar(model, show_progress)
    try:
        return Path(snapshot_download(model, allow_patterns=_FILES, ignore_patterns="*/*", tqdm_class=progress_bar))
    except Exception as error:  # the hub passes on the errors of its HTTP client, which have no common base
        first_line, _, _ = str(error).partition("\n")
        raise QualityError(
            "model-not-downloaded",
            f"Cannot download {model}: {first_line.rstrip('.')}.",
            f"Check the name and the network; a gated model needs HF_TOKEN. For a folder, write ./{model}.",
        ) from error


def load(folder: Path, show_progress: ShowProgress) -> mistralrs.Runner:
    """Loads the cached, quantised copy of the model, and makes that copy if there is none."""
    quantisation = _quantisation(folder)
    if not any(folder.glob("*.safetensors")):
        raise QualityError("bad-model-folder", f"{folder} has no *.safetensors.", "Choose a model with such weights.")
    marker = _completion_marker(folder)
    copy_folder = marker.parent
    copy_folder.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(copy_folder.with_suffix(".lock")):
        if marker.exists():
            with suppress(ValueError):  # a damaged copy is made again
                files = sorted(str(path) for path in copy_folder.glob("*.uqff"))
                return _runner(folder, None, from_uqff=files)
        show_progress("Quantising the model. This is done once and can take a few minutes.")
        shutil.rmtree(copy_folder, ignore_errors=True)
        copy_folder.mkdir()
        runner = _runner(folder, quantisation, write_uqff=str(copy_folder / "model.uqff"))
        marker.touch()
        return runner


def _quantisation(folder: Path) -> str:
    # Q4K is by far the fastest on a CPU, but needs rows in blocks of 256, and its own fallback is the slowest.
    if folder_config(folder).hidden_size % 256 == 0:
        return "Q4K"
    return "Q8_0"


def _runner(folder: Path, quantisation: str | None, **files: Any) -> mistralrs.Runner:
    which: Any = mistralrs.Which.Plain(model_id=str(folder), **files)
    # On a CPU, mistralrs never evicts a cached prompt, so memory would grow with every call.
    return mistralrs.Runner(which, in_situ_quant=quantisation, max_seqs=1, prefix_cache_n=0, token_source="none")


def _completion_marker(folder: Path) -> Path:
    """Returns the file that says that the quantised copy of exactly these weights is complete."""
    weights = []
    for path in folder.glob("*.safetensors"):
        stat = path.stat()
        weights.append((path.name, stat.st_size, stat.st_mtime_ns))
    identity = ascii((str(folder.resolve()), sorted(weights), _quantisation(folder), version("mistralrs")))
    return cache_dir() / "models" / hashlib.sha256(identity.encode()).hexdigest()[:16] / "complete"


def _progress_bar(model: str, show_progress: ShowProgress) -> type[tqdm]:
    """Returns a progress bar that shows whole lines, which suit a log and do not break a live display."""
    shown_at = time.monotonic() - _PROGRESS_SECONDS

    class ProgressLines(tqdm):
        def __init__(self, *args: Any, **options: Any) -> None:
            super().__init__(*args, **options | {"disable": False})  # type: ignore[no-untyped-call]

        def display(self, *_: Any, **__: Any) -> None:
            nonlocal shown_at
            under_way = self.unit == "B" and 1e6 < self.n < (self.total or 0)
            if under_way and time.monotonic() - shown_at >= _PROGRESS_SECONDS:
                shown_at = time.monotonic()
                show_progress(f"Downloading {model}: {self.n / 1e6:,.0f} of {self.total / 1e6:,.0f} MB")

    return ProgressLines
