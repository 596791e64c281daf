"""The statistics of screening, without Django."""
