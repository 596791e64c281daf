"""The stand-alone site."""
