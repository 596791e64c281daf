"""What the stand-alone site reads from its environment."""

import os
import secrets
from pathlib import Path

from django.core.exceptions import ImproperlyConfigured
from platformdirs import user_data_path

SHORTEST_SECRET = 16


def home() -> Path:
    """The folder that holds the embedded database, the broker and the secret."""
    return Path(os.environ.get("CROWDQC_HOME") or user_data_path("crowdqc")).expanduser().resolve()


def secret_file() -> Path:
    return home() / "secret"


def choice(name: str, default: str, *others: str) -> str:
    value = os.environ.get(name, "").lower() or default
    if value not in (default, *others):
        raise ImproperlyConfigured(f"{name} must be {' or '.join([default, *others])}, not {value!r}.")
    return value


def days(name: str, default: int) -> int:
    value = os.environ.get(name) or str(default)
    if not value.isdecimal() or not 1 <= int(value) <= 36500:
        raise ImproperlyConfigured(f"{name} must be a whole number of days from 1 to 36500, not {value!r}.")
    return int(value)


def secret_key() -> str:
    """`CROWDQC_SECRET_KEY`, or else a random key that is made once and kept in the home folder."""
    if given := os.environ.get("CROWDQC_SECRET_KEY"):
        if len(given) < SHORTEST_SECRET:
            raise ImproperlyConfigured(f"CROWDQC_SECRET_KEY needs at least {SHORTEST_SECRET} characters.")
        return given
    kept = secret_file()
    if not kept.exists():
        draft = kept.with_suffix(f".{os.getpid()}")
        draft.touch(0o600)
        draft.write_text(secrets.token_urlsafe(50))
        try:
            kept.hardlink_to(draft)  # Of two processes starting together, the first one's key stands.
        except FileExistsError:
            pass
        finally:
            draft.unlink()
    return kept.read_text()
