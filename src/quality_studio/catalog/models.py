"""What is known about models."""

from quality_studio.catalog.builtin import MODELS, Model
from quality_studio.catalog.names import key_of
from quality_studio.formats.words import Tier


class Catalog:
    def __init__(self) -> None:
        self._by_key = {key_of(model.id): model for model in MODELS}

    def find(self, model: str) -> Model | None:
        return self._by_key.get(key_of(model))

    def tier_of(self, model: str) -> Tier | None:
        known = self.find(model)
        return known.tier if known else None


def load_catalog() -> Catalog:
    return Catalog()
