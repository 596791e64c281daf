from workers.platforms.models.audit import AuditEntry
from workers.platforms.models.jobs import Job
from workers.platforms.models.platforms import Membership, Platform, Role

__all__ = ["AuditEntry", "Job", "Membership", "Platform", "Role"]
