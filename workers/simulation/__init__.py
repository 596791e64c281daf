"""Simulated crowds and policy comparisons."""
