"""HITs, assignments, redirection and worker pages."""
