"""The largest input that treegen takes. docs/limits.md lists the same numbers."""

from treegen.errors import InputError

FILE_BYTES = 4_000_000_000  # on disk, and again once decompressed
WORKBOOK_BYTES = 1_000_000_000  # the XML inside an .xlsx
JSON_BYTES = 200_000_000  # of an Edge Impulse sample, which takes ten times as much memory
CELLS = 1_000_000_000
WORKBOOK_CELLS = 50_000_000
COLUMNS = 10_000
CATEGORIES = 30_000  # in one column, so that its codes fit AVR's 16-bit int
CLASSES = 1_000
TEXT_LENGTH = 1_000  # of a name or a value; C99 promises string literals of 4,095 bytes
UPSAMPLING = 100  # samples that --rate makes of one; more come from a wrong unit
WINDOW = 65_535  # samples in a window, so that their count fits 16 bits
WINDOW_COLUMNS = 200  # each gives dozens of features, which together must fit COLUMNS
OPEN_WINDOWS = 32  # that overlap under --stride; each takes its own RAM, and time for each sample
HOLD = 255  # windows in a row, so that their count fits a byte
RULE_CASES = 100  # ways in which clipped samples can meet one rule; each is a test in the code
TREES = 1_000
DEPTH = 10_000
NODES = 500_000
MODEL_BYTES = 200_000_000
DIFF_REGIONS = 2_000_000
SEARCH_STEPS = 50_000  # of a search through several trees, and the reserve of diff's rule solver


def require(amount: int, limit: int, what: str, advice: str = "") -> None:
    if amount > limit:
        raise InputError(f"{what}: over the limit of {limit:,}. {advice}".strip())
