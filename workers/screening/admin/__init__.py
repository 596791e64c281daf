from workers.screening.admin import appeals, bans, gold, home, listing, methods, overview, questions, worker

__all__ = ["appeals", "bans", "gold", "home", "listing", "methods", "overview", "questions", "worker"]
