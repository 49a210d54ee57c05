"""Which models this release can run."""

import json

SETTINGS = "model.json"
# Raised with every change to the encoder's columns, the stored features or the classifiers' inputs.
VERSION = 2
# The digests of the models that earlier releases came with. This release's own takes their place unasked.
FORMER_DEFAULTS = {"2c062b65d98c46d5"}


def version_of_model(settings: bytes) -> int:
    return json.loads(settings).get("version", 1)
