"""Quality control of workers."""
