from workers.projects.admin import imports, label_studio, projects

__all__ = ["imports", "label_studio", "projects"]
