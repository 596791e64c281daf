from django.contrib import admin

from workers.platforms.admin.base import PlatformScopedAdmin
from workers.platforms.models import AuditEntry


@admin.register(AuditEntry)
class AuditAdmin(PlatformScopedAdmin):
    introduction = "Every decision, with who made it and why."
    list_display = ["created_at", "actor", "action", "subject", "reason"]
    list_filter = ["platform"]
    search_fields = ["actor", "action", "subject", "reason"]
    fields = ["platform", "created_at", "actor", "action", "subject", "reason", "detail"]
