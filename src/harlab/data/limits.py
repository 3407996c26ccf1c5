"""Limits on recordings and studies. Those on text files are in `harlab.tables.text`."""

MIN_RATE = 0.1  # Hz
MAX_RATE = 5000.0
MAX_RATE_RATIO = 500  # between a file's rate and the rate that it is brought to, either way
MAX_STUDY_BYTES = 16 << 30  # of signal held in memory
MAX_JSON_BYTES = 256 << 20
MAX_FILES = 1_000_000  # met while matching one pattern
MAX_CLASSES = 1000
