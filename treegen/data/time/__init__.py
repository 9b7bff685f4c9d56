"""The order of a log's rows: clocks, timestamps, recordings, and columns that drift."""
