"""The name under which the benchmarks import the C back end."""

from treegen.codegen.c.backend import C

__all__ = ["C"]
