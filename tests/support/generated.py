"""Puts rows to the model and to generated code, using only the names that users have."""

import json
import math
import runpy
from pathlib import Path

from tests.support.commands import report, run
from tests.support.tables import float32s_around, write

STRICT = ("-Wall", "-Wextra", "-Wconversion", "-Wshadow", "-Wundef", "-pedantic", "-Werror")


def model_file(name="t"):
    return json.loads(Path(f"{name}.tree.json").read_text(encoding="utf-8"))


def module(name="t"):
    return runpy.run_path(f"{name}.py")


def answers(rows, name="t", compiler=("gcc",)):
    """The model's answers, once the C and the Python are seen to give the same."""
    write([{**row, "padding": 0} for row in rows], "probes.csv")
    expected = report("predict", f"{name}.tree.json", "probes.csv", "--header")["predictions"]
    assert list(map(module(name)["predict"], rows)) == expected
    assert c_answers(rows, name, compiler) == expected
    return expected


def c_answers(rows, name="t", compiler=("gcc",)):
    loop = f'printf("%ld\\n", (long){name}_predict(&rows[at]));'
    Path("main.c").write_text(
        f'#include <stdio.h>\n#include "{name}.h"\n{c_rows(rows, name)}\n'
        f"int main(void) {{ for (int at = 0; at < {len(rows)}; at++) {loop} }}\n",
        encoding="utf-8",
    )
    run(*compiler, "main.c", "-o", "main")
    return labels(run("./main").stdout.split(), name)


def c_says(fills):
    """The answer of t.h after its initialiser and each of these statements."""
    say = 'printf("%ld\\n", (long)t_predict(&in));'
    body = "".join(f"{{ t_input_t in = T_INPUT_INIT; {fill} {say} }}" for fill in fills)
    write(f'#include <stdio.h>\n#include "t.h"\nint main(void) {{ {body} }}\n', "main.c")
    run("gcc", "-std=c99", *STRICT, "main.c", "-o", "main")
    return labels(run("./main").stdout.split())


def lint(path):
    """The file is clean under its language's strictest usual checks."""
    checks = {
        ".h": [("gcc", "-std=c99", *STRICT, "-Os", "-c", "-xc", "-o", "lint.o")],
        ".hpp": [
            ("g++", "-std=c++11", *STRICT, "-Wold-style-cast", "-Os", "-c", "-xc++", "-o", "lint.o")
        ],
        ".rs": [
            ("clippy-driver", "-Dwarnings", "--crate-type=lib", "--emit=metadata"),
            ("rustfmt", "--check", "--edition=2021"),
            ("rustfmt", "--check", "--edition=2024"),
        ],
    }
    for check in checks.get(path.suffix, []):
        run(*check, path)


def compiled_sketch(folder, build_path):
    """What Arduino's builder says of the sketch in this folder, for an Uno."""
    return run(
        *("arduino-builder", "-compile", "-fqbn", "arduino:avr:uno", "-tools", "/usr/bin"),
        *("-hardware", "/usr/share/arduino/hardware", "-hardware", "/usr/share/arduino-builder"),
        *("-prefs", "compiler.cpp.extra_flags=-DDECIMAL_DIG=9"),  # Debian 12's core lacks it
        *("-build-path", build_path, folder / f"{folder.name}.ino"),
    ).stdout


def labels(codes, name="t"):
    by_code = {each["code"]: each["value"] for each in model_file(name)["classes"]}
    return [by_code.get(int(code)) for code in codes]


def c_rows(rows, name="t", attribute=""):
    """The rows as a C array."""
    columns = model_file(name)["columns"]
    records = (
        ", ".join(f".{c['field']} = {_c_cell(name, c, row.get(c['name']))}" for c in columns)
        for row in rows
    )
    body = ",\n".join(f"{{{record}}}" for record in records)
    return f"static const {name}_input_t rows[] {attribute} = {{\n{body}\n}};"


def _c_cell(name, column, cell):
    if column["kind"] == "float":
        cell = math.nan if cell is None else float(cell)
        if math.isfinite(cell):
            return f"(float){cell.hex()}"
        sign = "-" if math.copysign(1, cell) < 0 else ""
        return sign + ('__builtin_nanf("")' if math.isnan(cell) else "__builtin_inff()")
    if cell in (None, "?"):
        constant = f"{name}_{column['field'].rstrip('_')}_MISSING".upper()
        is_named = column["has_missing"] or column["kind"] != "category"
        return constant if is_named else _stray_code(column)
    if column["kind"] == "int":
        return str(cell)
    constants = {str(each["value"]): each["constant"] for each in column["values"]}
    return (
        f"{name.upper()}_{constants[str(cell)]}" if str(cell) in constants else _stray_code(column)
    )


def _stray_code(column):
    codes = [column.get("missing_code"), *(each["code"] for each in column.get("values", []))]
    return str(next(code for code in range(len(codes) + 1) if code not in codes))


def with_edge_cases(rows, name="t"):
    """The rows, then each with one cell at a threshold, beside it, missing or never seen."""
    model = model_file(name)
    cells = {column["name"]: _odd_cells(column) for column in model["columns"]}
    kinds = {column["name"]: column["kind"] for column in model["columns"]}
    tests = {}
    for line in model["tree"]:
        tests[line["depth"]] = line.get("test")
        column = tests.get(line["depth"] - 1)
        for side in line.get("when", []):
            if str(side).startswith("< ") and kinds[column] == "int":
                cells[column] += [int(side[2:]) + step for step in (-1, 0, 1)]
            elif str(side).startswith("< ") and kinds[column] == "float":
                low, high = sorted(float32s_around(float(side[2:])))[:2]
                halfway = (low + high) / 2  # where a double's rounding to float32 turns over
                cells[column] += [float(side[2:]), *float32s_around(float(side[2:])), halfway]
                cells[column] += [math.nextafter(halfway, way) for way in (-math.inf, math.inf)]
    return rows + [row | {c: cell} for row in rows for c in cells for cell in cells[c]]


def _odd_cells(column):
    if column["kind"] == "float":
        return [None, math.nan, -math.nan, math.inf, -math.inf, 0.0, -0.0]
    known = [each["value"] for each in column.get("values", [])]
    if column["kind"] == "category":
        return [*known, None, "stranger"]
    is_always_set = column.get("promised") and not column["has_missing"]
    return known + [None] * (not is_always_set)
