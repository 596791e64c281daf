from workers.screening.admin import bans, overview

__all__ = ["bans", "overview"]
