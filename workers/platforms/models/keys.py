from django.core.validators import MinValueValidator
from django.db import models

from workers.platforms.models.platforms import Platform

REQUESTS_PER_MINUTE = 120_000


class ApiKey(models.Model):
    """What lets a platform's programs call the API. Only a hash of the key is kept."""

    platform = models.ForeignKey(Platform, models.CASCADE, related_name="api_keys")
    name = models.CharField(max_length=100, help_text="What uses it. The audit log shows this name.")
    prefix = models.CharField("starts with", max_length=20, editable=False)
    digest = models.CharField(max_length=64, unique=True, editable=False)
    read_only = models.BooleanField("read-only", default=False, help_text="It can look, but change nothing.")
    requests_per_minute = models.PositiveIntegerField(
        default=REQUESTS_PER_MINUTE, validators=[MinValueValidator(1)]
    )
    created_at = models.DateTimeField("made", auto_now_add=True)
    last_used_on = models.DateField("last used", null=True, editable=False)
    revoked_at = models.DateTimeField("revoked", null=True, editable=False)

    class Meta:
        verbose_name = "API key"

    def __str__(self) -> str:
        return f"{self.name} ({self.prefix}…)"
