"""What a training is told, besides its rows."""

from dataclasses import dataclass

from treegen.model.model import CalibrationStep, Model
from treegen.model.options import Options
from treegen.model.windows.events import Trigger


@dataclass(frozen=True)
class Job:
    name: str
    options: Options
    old: Model | None = None  # the model being rebuilt
    fresh: bool = False  # keep the old model's codes, but none of its rules
    compiler: str | None = None  # measures the code for --max-flash
    calibration: tuple[CalibrationStep, ...] = ()  # for --confidence, from the held-out answers
    trigger: Trigger | None = None  # for --background, from the held-out streams
    quick: bool = False  # search less, as the folds do, since there are many of them
