"""The number that tells one model's rules from another's, for telemetry."""

import json
import zlib

from treegen.model.file.save import seal_of, tree_lines
from treegen.model.model import Model
from treegen.model.rules.stated import rule_text


def rules_id(model: Model) -> int:
    """A checksum of everything that decides an answer.

    An option that the model does not use is left out, so a plain tree keeps its id when treegen
    gains an option.
    """
    options, schema = model.options, model.schema
    columns = schema.columns if model.window is None else model.window.samples
    further = [
        [(column.name, column.bounds) for column in columns if column.bounds],
        [rule_text(rule, schema) for rule in model.stated],
        options.missing,
        (model.window or model.calibration) and [seal_of(model), options.hold],
        model.window and model.stride != model.window.length and {"stride": model.stride},
    ]
    rules = [list(tree_lines(model)), options.unknown, *filter(None, further)]
    return zlib.crc32(json.dumps(rules).encode())
