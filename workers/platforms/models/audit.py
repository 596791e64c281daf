from django.conf import settings
from django.db import models

from workers.platforms.models.platforms import Platform


class AuditEntry(models.Model):
    """Who decided what, and why."""

    platform = models.ForeignKey(Platform, models.CASCADE, related_name="+")
    created_at = models.DateTimeField("when", auto_now_add=True)
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="+")
    actor = models.CharField("who", max_length=255)
    action = models.CharField(max_length=100)
    subject = models.TextField()
    reason = models.TextField(blank=True)
    detail = models.JSONField(default=dict, blank=True)

    class Meta:
        verbose_name = "audit entry"
        verbose_name_plural = "audit log"

    def __str__(self) -> str:
        return f"{self.actor}: {self.action}"
