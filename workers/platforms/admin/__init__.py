from workers.platforms.admin import audit, home, integrations, jobs, platforms

__all__ = ["audit", "home", "integrations", "jobs", "platforms"]
