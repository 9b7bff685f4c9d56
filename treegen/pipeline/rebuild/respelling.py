"""The names that retraining.py imports from rename_model.py."""

from treegen.pipeline.rebuild.rename_model import Rename as Rename
from treegen.pipeline.rebuild.rename_model import with_old_names

spelled_as_before = with_old_names
