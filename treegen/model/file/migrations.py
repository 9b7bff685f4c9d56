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
    """Adds the keys of format 2. Where "rows" is 0, a model counts the rows in its leaves."""
    training = document["training"] | {"rows": 0, "errors": 0, "overruled": [], "seal": ""}
    training["freshness"] = None
    if training["estimate"] is not None:
        training["estimate"] = training["estimate"] | {"by_class": []}
    declared = [each.pattern for each in Options.of(dict(document["options"])).type]

    def promised(column: dict[str, Any]) -> bool:
        named = any(
            column["name"] == each or fnmatchcase(column["name"], each) for each in declared
        )
        return named and column["kind"] in ("int", "bool")

    columns = [column | {"promised": promised(column)} for column in document["columns"]]
    return document | {"format": 2, "columns": columns, "training": training}


def _from_format_2(document: dict[str, Any]) -> dict[str, Any]:
    """Adds the keys of format 3. Where "cases" is 0, an estimate has no confidence interval."""
    training = document["training"] | {"label_guessed": False}
    if training["estimate"] is not None:
        training["estimate"] = training["estimate"] | {"cases": 0, "upper_bound": False}
    return document | {"format": 3, "training": training}
