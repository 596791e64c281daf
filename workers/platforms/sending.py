"""Signed requests to a webhook's receiver, as Standard Webhooks lays down."""

import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from dataclasses import dataclass
from datetime import timedelta
from http import HTTPStatus
from typing import Self
from urllib.parse import urlsplit

import requests
from django.conf import settings
from django.utils import timezone
from requests_hardened import Config, HTTPSession
from requests_hardened.ip_filter import InvalidIPAddress, filter_host
from standardwebhooks import Webhook as Signer
from urllib3.exceptions import HTTPError

from workers.platforms import events
from workers.platforms.encoding import to_json
from workers.platforms.models import Event, Webhook

TIMEOUT_SECONDS = 15
OLD_SECRET_SIGNS_FOR = timedelta(hours=24)
MAX_REPLY_BYTES = 16_384

PRIVATE = "The address is private. The site's CROWDQC_WEBHOOKS_ALLOW_PRIVATE setting would allow it."


@dataclass(frozen=True)
class Outcome:
    """`status` is the receiver's, or None if it gave none."""

    status: int | None
    words: str
    seconds: float

    @property
    def arrived(self) -> bool:
        return self.status is not None and 200 <= self.status < 300


def is_refused(url: str) -> bool:
    """Whether the address is private, as far as can be told now. Each request checks again."""
    if _allows_private():
        return False
    try:
        filter_host(urlsplit(url).hostname or "", 443, allow_loopback=False)
    except (requests.RequestException, ValueError) as problem:
        return isinstance(problem, InvalidIPAddress)
    return False


def _allows_private() -> bool:
    return getattr(settings, "CROWDQC_WEBHOOKS_ALLOW_PRIVATE", False)


class _Session(HTTPSession):
    def get_redirect_target(self, response: requests.Response) -> None:
        """Even when told not to follow a redirect, requests would read its whole body."""


class Sender:
    """Keeps connections open from one event to the next. Use it in a `with`."""

    AT_ONCE = 8

    def __init__(self) -> None:
        self._threads = ThreadPoolExecutor(self.AT_ONCE)
        self._session = _Session(
            Config(
                ip_filter_enable=not _allows_private(),
                ip_filter_allow_loopback_ips=False,
                never_redirect=True,
                default_timeout=(TIMEOUT_SECONDS, TIMEOUT_SECONDS),
                user_agent_override="crowdqc",
            )
        )
        # A proxy would get around the check of the address, and .netrc would lend out the server's passwords.
        self._session.trust_env = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)
        self._session.close()

    def send(self, webhook: Webhook, some: Sequence[Event]) -> list[Outcome]:
        """Send up to `AT_ONCE` events side by side."""
        sent = [self._threads.submit(self._post, webhook, event) for event in some]
        # The socket's timeout starts afresh with each byte, so a trickling reply needs a limit of its own.
        wait(sent, TIMEOUT_SECONDS)
        return [each.result() if each.done() else _timed_out() for each in sent]

    def _post(self, webhook: Webhook, event: Event) -> Outcome:
        message, now, started = events.message(event), timezone.now(), time.monotonic()
        body = to_json(message).encode()
        secrets = [webhook.secret]
        if webhook.rotated_at and now < webhook.rotated_at + OLD_SECRET_SIGNS_FOR:
            secrets.append(webhook.old_secret)
        headers = {
            "Content-Type": "application/json",
            "webhook-id": message["id"],
            "webhook-timestamp": str(int(now.timestamp())),
            "webhook-signature": " ".join(Signer(each).sign(message["id"], now, body) for each in secrets),
        }
        status = None
        try:
            with self._session.post(webhook.url, body, headers=headers, stream=True) as reply:
                status, words = reply.status_code, _status_words(reply.status_code)
                if (length := reply.raw.length_remaining) is not None and length <= MAX_REPLY_BYTES:
                    reply.raw.drain_conn()  # Read to its end, the connection can be used again.
        except InvalidIPAddress:
            words = PRIVATE
        except requests.Timeout:
            return _timed_out()
        except requests.exceptions.SSLError:
            words = "No secure connection could be made. Check the receiver's certificate."
        except (requests.RequestException, HTTPError, ValueError):
            words = "The receiver could not be reached, or hung up."
        return Outcome(status, words, time.monotonic() - started)


def _timed_out() -> Outcome:
    return Outcome(None, f"No answer within {TIMEOUT_SECONDS} seconds.", TIMEOUT_SECONDS)


def _status_words(status: int) -> str:
    words = f"HTTP {status}"
    with suppress(ValueError):
        words += f" {HTTPStatus(status).phrase}"
    return f"{words}. Redirects are not followed." if 300 <= status < 400 else words
