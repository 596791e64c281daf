"""Platforms, roles, API keys, jobs, audit and events."""
