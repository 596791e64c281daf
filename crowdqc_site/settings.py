"""Settings of the stand-alone site. `docs/settings.md` lists the environment variables."""

import logging
import os
from urllib.parse import urlsplit

import dj_database_url
from django.core.exceptions import ImproperlyConfigured

from crowdqc_site import environment
from workers.locations import TEMPLATES as TEMPLATE_FOLDER

HOME = environment.home()
HOME.mkdir(mode=0o700, parents=True, exist_ok=True)

SECRET_KEY = environment.secret_key()
DEBUG = False

CROWDQC_URL = os.environ.get("CROWDQC_URL", "").rstrip("/")
_public = urlsplit(CROWDQC_URL)
if CROWDQC_URL and (_public.scheme not in ("http", "https") or not _public.hostname or _public.path):
    raise ImproperlyConfigured(f"CROWDQC_URL must look like https://qc.example.com, not {CROWDQC_URL!r}.")
ALLOWED_HOSTS = ["127.0.0.1", "localhost", "[::1]", *filter(None, [_public.hostname])]
CSRF_TRUSTED_ORIGINS = [CROWDQC_URL] if CROWDQC_URL else []

# An https address says that a proxy ends TLS, and tells us of the scheme and the visitor's address.
BEHIND_TLS = SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = SECURE_SSL_REDIRECT = _public.scheme == "https"
if BEHIND_TLS:
    SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")
    SECURE_REDIRECT_EXEMPT = [r"^(healthz|readyz|metrics)$"]
    SECURE_HSTS_SECONDS = 365 * 24 * 3600
    SECURE_HSTS_INCLUDE_SUBDOMAINS = SECURE_HSTS_PRELOAD = True
    AXES_CLIENT_IP_CALLABLE = "crowdqc_site.security.forwarded_address"

CROWDQC_METRICS_KEY = os.environ.get("CROWDQC_METRICS_KEY", "")
CROWDQC_WEBHOOKS_ALLOW_PRIVATE = (
    environment.choice("CROWDQC_WEBHOOKS_ALLOW_PRIVATE", "false", "true") == "true"
)
CROWDQC_APPEAL_DAYS = environment.days("CROWDQC_APPEAL_DAYS", 3)
CROWDQC_KEEP_DAYS = environment.days("CROWDQC_KEEP_DAYS", 90)

INSTALLED_APPS = [
    "crowdqc_site.apps.SiteAdminConfig",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "axes",
    "drf_spectacular_sidecar",
    "workers",
    "workers.platforms",
    "workers.projects",
    "workers.screening",
    "workers.hits",
    "tasks_moderation",
    "crowdqc_site",
]

MIDDLEWARE = [
    "crowdqc_site.monitoring.log_requests",
    "django.middleware.security.SecurityMiddleware",
    "crowdqc_site.security.content_security_policy",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.locale.LocaleMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "axes.middleware.AxesMiddleware",
]

ROOT_URLCONF = "crowdqc_site.urls"
WSGI_APPLICATION = "crowdqc_site.wsgi.application"

TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        # Only this site restyles the admin; the apps leave a host's templates alone.
        "DIRS": [TEMPLATE_FOLDER / "crowdqc" / "site"],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ]
        },
    }
]

DATABASES = {
    "default": dj_database_url.parse(
        os.environ.get("DATABASE_URL") or "sqlite://", conn_max_age=600, conn_health_checks=True
    )
}
if DATABASES["default"]["ENGINE"].endswith("sqlite3"):
    if not os.environ.get("DATABASE_URL"):
        DATABASES["default"]["NAME"] = str(HOME / "crowdqc.sqlite3")
    # A deferred transaction that reads first fails at once on meeting a writer; an immediate one waits.
    DATABASES["default"]["OPTIONS"] = {
        "transaction_mode": "IMMEDIATE",
        "timeout": 30,
        "init_command": "PRAGMA journal_mode=WAL; PRAGMA cache_size=-64000",
    }
else:
    # Keep the plans of `workers.platforms.compiled`. No query here runs long enough to repay JIT compiling,
    # and the default cost of a random read is that of a spinning disk.
    DATABASES["default"]["OPTIONS"] = {
        "prepare_threshold": 5,
        "options": "-c jit=off -c random_page_cost=1.5",
        **DATABASES["default"].get("OPTIONS", {}),
    }

AUTHENTICATION_BACKENDS = ["axes.backends.AxesStandaloneBackend", "django.contrib.auth.backends.ModelBackend"]
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": f"django.contrib.auth.password_validation.{name}Validator"}
    for name in ("UserAttributeSimilarity", "MinimumLength", "CommonPassword", "NumericPassword")
]
LOGIN_URL = "admin:login"
LOGIN_REDIRECT_URL = "admin:index"
# Name and address together: locking on the address alone would shut out a whole office.
AXES_LOCKOUT_PARAMETERS = [["username", "ip_address"]]
AXES_FAILURE_LIMIT = 8
AXES_COOLOFF_TIME = 0.25
AXES_RESET_ON_SUCCESS = True
AXES_ENABLE_ADMIN = False
AXES_VERBOSE = False
AXES_LOCKOUT_TEMPLATE = "lockout.html"

LANGUAGE_CODE = "en"
TIME_ZONE = os.environ.get("CROWDQC_TIME_ZONE", "UTC")

STATIC_URL = "static/"
WHITENOISE_USE_FINDERS = True

CELERY_BROKER_URL = os.environ.get("REDIS_URL") or f"sqla+sqlite:///{HOME / 'broker.sqlite3'}"

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {
        "text": {"format": "%(asctime)s %(levelname)s %(name)s: %(message)s"},
        "json": {
            "()": "pythonjsonlogger.json.JsonFormatter",
            "format": "%(levelname)s %(name)s %(process)d %(message)s",
            "rename_fields": {"levelname": "level", "name": "logger"},
            # Django attaches the request, whose address can be a worker's secret link.
            "reserved_attrs": [*vars(logging.makeLogRecord({})), "request", "color_message"],
            "timestamp": True,
        },
    },
    "handlers": {
        "stderr": {
            "class": "logging.StreamHandler",
            "formatter": environment.choice("CROWDQC_LOG_FORMAT", "text", "json"),
        }
    },
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {
        "django.request": {"level": "ERROR"},
        **{
            name: {"level": environment.choice("CROWDQC_LOG_LEVEL", "warning", "info").upper()}
            for name in ("crowdqc_site", "workers", "tasks_moderation")
        },
    },
}
