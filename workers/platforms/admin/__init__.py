from workers.platforms.admin import audit, home, jobs, platforms

__all__ = ["audit", "home", "jobs", "platforms"]
