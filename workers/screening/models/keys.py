from django.db import models

from workers.projects.models import GoldQuestion


class ConfirmedKey(models.Model):
    """An operator's word that a suspect key is right. It lapses if the key changes."""

    gold = models.OneToOneField(GoldQuestion, models.CASCADE, primary_key=True, related_name="confirmed")
    accepted = models.JSONField()

    def __str__(self) -> str:
        return str(self.gold)
