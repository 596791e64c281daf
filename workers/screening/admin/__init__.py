from workers.screening.admin import overview

__all__ = ["overview"]
