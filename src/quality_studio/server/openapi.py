"""Prints the OpenAPI document, from which the UI's types are generated."""

import sys
from pathlib import Path

from quality_studio.formats.record import to_json
from quality_studio.server.app import create_app
from quality_studio.server.studio import Studio

if __name__ == "__main__":
    app = create_app(Studio(Path(), {}))
    sys.stdout.buffer.write(to_json(app.openapi_schema.to_schema()))
