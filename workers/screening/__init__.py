"""Screening runs, verdicts, overrides and appeals."""
