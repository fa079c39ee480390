"""The inventory of what can be called from outside. Pure: text in, records out."""

from quality_studio.index.languages import family_of
from quality_studio.sensors.boundaries.facts import Facts
from quality_studio.sensors.boundaries.identity import compare
from quality_studio.sensors.boundaries.listing import inventory
from quality_studio.sensors.boundaries.scan import file_facts, may_have_facts

__all__ = ["Facts", "compare", "family_of", "file_facts", "inventory", "may_have_facts"]
