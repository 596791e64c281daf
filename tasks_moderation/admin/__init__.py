from tasks_moderation.admin import configuration, crowd, home, lists, model, review, uploads

__all__ = ["configuration", "crowd", "home", "lists", "model", "review", "uploads"]
