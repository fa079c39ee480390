"""How many tokens a model can take."""

from pathlib import Path

import msgspec

from quality_studio.catalog.hosting import Hosting, listed_name
from quality_studio.catalog.listed import listing_of
from quality_studio.catalog.models import Catalog
from quality_studio.catalog.names import model_folder
from quality_studio.catalog.rules import ModelRules
from quality_studio.errors import QualityError
from quality_studio.system.text import decode

_UNKNOWN_CONTEXT = 32_768
_UNKNOWN_LOCAL_CONTEXT = 8_192


class FolderConfig(msgspec.Struct):
    max_position_embeddings: int = _UNKNOWN_LOCAL_CONTEXT
    hidden_size: int = 0
    text_config: "FolderConfig | None" = None  # where a model that also reads images describes its language part


def context_of(catalog: Catalog, rules: ModelRules, model: str, hosting: Hosting) -> int:
    """Returns the size of the model's context window in tokens, or a cautious guess for an unknown model."""
    if rules.runs_locally and (folder := model_folder(model)):
        return folder_config(folder).max_position_embeddings
    known = catalog.find(model)
    known_tokens = known.context_tokens if known else None
    if rules.runs_locally:
        return known_tokens or _UNKNOWN_LOCAL_CONTEXT
    name = listed_name(model, hosting)
    if name is None:  # the server chooses the context, up to the model's own
        return min(known_tokens or _UNKNOWN_CONTEXT, _UNKNOWN_CONTEXT)
    return known_tokens or listed_context(name) or _UNKNOWN_CONTEXT


def listed_context(model: str) -> int | None:
    """Returns the context window that genai-prices has for a model."""
    listing = listing_of(model)
    return listing.context_tokens if listing else None


def folder_config(folder: Path) -> FolderConfig:
    """Reads the `config.json` of a local model."""
    path = folder / "config.json"
    try:
        config = msgspec.json.decode(decode(path.read_bytes()), type=FolderConfig)
    except OSError as error:
        raise _bad_folder(path, error.strerror) from error
    except msgspec.DecodeError as error:
        raise _bad_folder(path, error) from error
    return config.text_config or config


def _bad_folder(path: Path, reason: object) -> QualityError:
    return QualityError(
        "bad-model-folder",
        f"Cannot read {path}: {reason}.",
        "Give --model a hub name (owner/name) or a folder with config.json and safetensors weights.",
        field="model",
        form_step="Give a hub name (owner/name), or a folder with config.json and safetensors weights.",
    )
