"""The part of a generated file that takes samples: the window's state, and `push`.

Under --stride several windows are open at once, and each has its folds in one slot of a ring. Only
the oldest counts its samples: each younger one is a stride behind, and has not begun while that
would put it before its first sample. So no window idles, and none answers before it is whole.
"""

from treegen.codegen.ir.stages import StagePrinter
from treegen.codegen.ir.steps import StepPrinter
from treegen.model.windows.stages import stages_of
from treegen.model.windows.steps import RATIO_MOST, RATIO_ONE
from treegen.model.windows.window import Window
from treegen.templating import render
lazy from treegen.codegen.backend import Backend


def window_source(code: Backend, window: Window) -> str:
    """In the file it follows `predict`, which it calls with the features of each whole window."""
    model, confidence = code.model, code.model.options.confidence
    features = {c: window.features[c.name].quantity.step for c in code.columns_read if c.is_number}
    samples = model.data_columns_read
    overlaps = model.stride < window.length
    steps = StepPrinter(
        features.values(),
        code.syntax,
        lambda step: code.sample_value(window.samples[step.column]),
        code.helper_prefix,
        overlaps,
    )
    text = render(
        code.window_template,
        code=code,
        name=model.name,
        length=window.length,
        stride=model.stride,
        overlaps=overlaps,
        slots=window.open_at_once(model.stride),
        rate=window.rate and str(window.rate).removesuffix(".0"),
        no_answer=code.label(model.vetoed),
        confidence=confidence,
        count_bits=8 if window.length <= 256 else 16,
        spoiled_bits=8 if window.length < 256 else 16,  # it counts down from the length itself
        state=[(steps.type(step.bits), steps.names[step]) for step in steps.state],
        folds=[(steps.type(step.bits), steps.names[step]) for step in steps.folds],
        start=steps.start(),
        before_windows=steps.before_windows(),
        each_sample=list(steps.each_sample()),
        after_windows=steps.after_windows(),
        end=steps.end(),
        features=[(column, steps.result(step)) for column, step in features.items()],
        categories=[column for column in code.columns_read if not column.is_number],
        stages=StagePrinter(stages_of(model, confidence), code.syntax, code.label),
        samples=samples,
        unusable=[test for column in samples if (test := code.unusable(column))],
        kinds={column.kind for column in samples},
        root_bits=steps.helper_bits("root"),
        ratio_bits=steps.helper_bits("ratio"),
        ratio_one=RATIO_ONE,
        ratio_most=RATIO_MOST,
    )
    return text.strip("\n")
