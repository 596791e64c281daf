from django.conf import settings
from django.db import models


class Platform(models.Model):
    """A client marketplace. It owns its keys and data, and sees no other platform's."""

    name = models.CharField(max_length=200)
    slug = models.SlugField("short name", max_length=100, unique=True)
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["name"]

    def __str__(self) -> str:
        return self.name


class Home(Platform):
    """Stands for the home page in the admin's list of models."""

    class Meta:
        proxy = True
        verbose_name_plural = "home: what needs attention"


class Role(models.TextChoices):
    ADMINISTRATOR = "administrator"
    OPERATOR = "operator"
    MODERATOR = "moderator"
    READ_ONLY = "read-only", "Read-only"


class Membership(models.Model):
    platform = models.ForeignKey(Platform, models.CASCADE, related_name="memberships")
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="crowdqc_memberships")
    role = models.CharField(
        max_length=20,
        choices=Role,
        default=Role.OPERATOR,
        help_text="Operators run projects and decide on workers and postings. Moderators decide on postings "
        "only. Administrators also manage the team, keys and webhooks.",
    )

    class Meta:
        verbose_name = "team member"
        constraints = [models.UniqueConstraint(fields=["platform", "user"], name="crowdqc_one_role_each")]

    def __str__(self) -> str:
        return f"{self.user} at {self.platform}"
