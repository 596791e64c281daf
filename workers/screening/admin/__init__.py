from workers.screening.admin import bans, gold, home, listing, methods, overview, questions, worker

__all__ = ["bans", "gold", "home", "listing", "methods", "overview", "questions", "worker"]
