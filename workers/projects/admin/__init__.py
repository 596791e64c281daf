from workers.projects.admin import imports, label_studio, projects, workers

__all__ = ["imports", "label_studio", "projects", "workers"]
