"""Moderation of task postings."""
