from django.db import models


class Pulse(models.Model):
    """When a Celery worker last took a scheduled message from a queue."""

    queue = models.CharField(max_length=50, primary_key=True)
    at = models.DateTimeField()

    def __str__(self) -> str:
        return self.queue
