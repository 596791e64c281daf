"""The posting classifier, without Django."""
