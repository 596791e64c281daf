from workers.platforms.models.audit import AuditEntry
from workers.platforms.models.events import Event
from workers.platforms.models.jobs import Job
from workers.platforms.models.keys import ApiKey
from workers.platforms.models.platforms import Membership, Platform, Role
from workers.platforms.models.webhooks import Delivery, Integration, Webhook

__all__ = [
    "ApiKey",
    "AuditEntry",
    "Delivery",
    "Event",
    "Integration",
    "Job",
    "Membership",
    "Platform",
    "Role",
    "Webhook",
]
