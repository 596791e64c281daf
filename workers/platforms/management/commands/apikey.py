"""`crowdqc apikey`: make, list and revoke keys for the REST API."""

from argparse import ArgumentParser
from hashlib import sha256
from typing import Any

from django.core.management import BaseCommand, CommandError
from django.utils.text import slugify

from workers.platforms import keys
from workers.platforms.audit import Actor
from workers.platforms.models import ApiKey, Platform
from workers.platforms.models.keys import REQUESTS_PER_MINUTE

ACTOR = Actor("command line")
NAME_LENGTH = 100


class Command(BaseCommand):
    help = "Make, list and revoke keys for the REST API."
    requires_system_checks = []

    def add_arguments(self, parser: ArgumentParser) -> None:
        actions = parser.add_subparsers(dest="action", required=True)
        create = actions.add_parser("create", help="make a key, and the platform if it is new")
        create.add_argument("platform", metavar="PLATFORM", help="its name or short name")
        create.add_argument("--name", default="Made on the command line", help="what will use the key")
        create.add_argument("--read-only", action="store_true", help="the key can change nothing")
        create.add_argument(
            "--requests-per-minute",
            type=int,
            default=REQUESTS_PER_MINUTE,
            metavar="N",
            help="default: %(default)s",
        )
        actions.add_parser("list", help="show the keys that work")
        revoke = actions.add_parser("revoke", help="stop a key from working")
        revoke.add_argument("key", metavar="KEY", help="the key, or its start as `list` shows it")

    def handle(self, *arguments: Any, **options: Any) -> None:
        if options["action"] == "create":
            rights = {name: options[name] for name in ("read_only", "requests_per_minute")}
            self._create(options["platform"].strip(), options["name"].strip(), rights)
        elif options["action"] == "revoke":
            start = options["key"][: keys.SHOWN_CHARACTERS]
            if not keys.revoke(ApiKey.objects.filter(prefix=start), ACTOR):
                raise CommandError(f"No working key starts with {start!r}. `apikey list` shows them.")
            self.stdout.write(f"Revoked {start}.")
        else:
            for key in ApiKey.objects.filter(revoked_at=None).select_related("platform").order_by("pk"):
                access = "read-only" if key.read_only else "read-write"
                self.stdout.write(f"{key.prefix}  {access:10}  {key.platform.slug}  {key.name}")

    def _create(self, platform_name: str, name: str, rights: dict[str, Any]) -> None:
        if not all(0 < len(each) <= NAME_LENGTH for each in (platform_name, name)):
            raise CommandError(f"The names of a platform and a key need 1 to {NAME_LENGTH} characters.")
        if not 0 < rights["requests_per_minute"] < 2**31:
            raise CommandError("--requests-per-minute must be from 1 to about two billion.")
        platform = self._platform(platform_name)
        _, secret = keys.create(platform, name, ACTOR, **rights)
        self.stdout.write(f"A key for {platform}. It is shown only this once:\n{secret}")

    def _platform(self, name: str) -> Platform:
        known = Platform.objects.filter(slug__iexact=name) or Platform.objects.filter(name=name)
        if len(known) > 1:
            slugs = ", ".join(platform.slug for platform in known)
            raise CommandError(f"Several platforms are called {name!r}. Give a short name: {slugs}.")
        if known:
            return known[0]
        slug = slugify(name)[:90]
        # Names that differ only in what a slug leaves out must not come to share a platform's data.
        if not slug or Platform.objects.filter(slug=slug).exists():
            slug = f"{slug or 'platform'}-{sha256(name.encode()).hexdigest()[:8]}"
        platform, _ = Platform.objects.get_or_create(slug=slug, defaults={"name": name})
        self.stdout.write(f"Created the platform {platform} (short name {slug}).")
        if others := Platform.objects.exclude(pk=platform.pk).values_list("slug", flat=True)[:5]:
            self.stdout.write(f"It sees nothing of the other platforms, such as: {', '.join(others)}.")
        return platform
