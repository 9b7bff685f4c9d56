"""Renders the templates. Every name and literal is decided before it gets here."""

import os
from functools import cache
from pathlib import Path

import jinja2


@cache
def _environment() -> jinja2.Environment:
    # Compiling the templates takes a tenth of a small build, so they are cached like modules.
    compiled = str(Path(__file__).with_name("__pycache__"))
    is_writable = os.access(compiled, os.W_OK)
    return jinja2.Environment(
        bytecode_cache=jinja2.FileSystemBytecodeCache(compiled) if is_writable else None,
        loader=jinja2.PackageLoader("treegen.templates", "."),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )


def render(template: str, **values: object) -> str:
    return _environment().get_template(f"{template}.j2").render(values)
