"""Applications written as one text, and their inventory."""

import re

from quality_studio.sensors.boundaries import file_facts, inventory


def files_of(text):
    """Each file follows a line `== path`."""
    parts = re.split(r"^== (.+)\n", text, flags=re.MULTILINE)
    return dict(zip(parts[1::2], parts[2::2], strict=True))


def boundaries_of(files):
    facts = {path: found for path, text in files.items() if (found := file_facts(path, text))}
    return inventory(facts, files, files.get)
