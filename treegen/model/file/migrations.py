"""Brings the document of an earlier format up to the present one, before it is checked."""

from fnmatch import fnmatchcase
from typing import Any

from treegen.model.options import Options


def migrated(document: dict[str, Any]) -> dict[str, Any]:
    if document["format"] == 1:
        document = _from_format_1(document)
    if document["format"] == 2:
        document = _from_format_2(document)
    return document


def _from_format_1(document: dict[str, Any]) -> dict[str, Any]:
    """Format 2 only adds. With no rows stated, a model counts those of its leaves."""
    training = document["training"] | {"rows": 0, "errors": 0, "overruled": [], "seal": ""}
    training["freshness"] = None
    if training["estimate"] is not None:
        training["estimate"] = training["estimate"] | {"by_class": []}
    declared = [pattern for pattern, _ in Options.of(dict(document["options"])).declared_types()]

    def promised(column: dict[str, Any]) -> bool:
        named = any(
            column["name"] == each or fnmatchcase(column["name"], each) for each in declared
        )
        return named and column["kind"] in ("int", "bool")

    columns = [column | {"promised": promised(column)} for column in document["columns"]]
    return document | {"format": 2, "columns": columns, "training": training}


def _from_format_2(document: dict[str, Any]) -> dict[str, Any]:
    """Format 3 only adds. An estimate with no count of cases has no interval."""
    training = document["training"] | {"label_guessed": False}
    if training["estimate"] is not None:
        training["estimate"] = training["estimate"] | {"cases": 0, "upper_bound": False}
    return document | {"format": 3, "training": training}
