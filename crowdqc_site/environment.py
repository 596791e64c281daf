"""What the stand-alone site reads from its environment."""

import os
import secrets
from pathlib import Path

from platformdirs import user_data_path


def home() -> Path:
    """The folder that holds the embedded database, the broker and the secret."""
    return Path(os.environ.get("CROWDQC_HOME") or user_data_path("crowdqc")).expanduser().resolve()


def secret_key() -> str:
    """`CROWDQC_SECRET_KEY`, or else a random key that is made once and kept in the home folder."""
    if given := os.environ.get("CROWDQC_SECRET_KEY"):
        return given
    kept = home() / "secret"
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
