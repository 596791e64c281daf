"""The stand-alone site's settings, kept away from real data.

Set `CROWDQC_TEST_DATABASE_URL` to run on PostgreSQL.
"""

import atexit
import os
import shutil
import tempfile

os.environ["CROWDQC_HOME"] = tempfile.mkdtemp(prefix="crowdqc-tests-")
atexit.register(shutil.rmtree, os.environ["CROWDQC_HOME"], ignore_errors=True)
os.environ["DATABASE_URL"] = os.environ.get("CROWDQC_TEST_DATABASE_URL", "")
for name in ("REDIS_URL", "CROWDQC_URL", "CROWDQC_SECRET_KEY"):
    os.environ.pop(name, None)

from crowdqc_site.settings import *  # noqa: E402, F403
from crowdqc_site.settings import DATABASES, HOME  # noqa: E402

# A file, since threads that share a database in memory do not lock it as processes would.
_on_sqlite = DATABASES["default"]["ENGINE"].endswith("sqlite3")
DATABASES["default"]["TEST"] = {
    "NAME": str(HOME / "test.sqlite3") if _on_sqlite else f"crowdqc_{os.getpid()}"
}
DATABASES["default"]["CONN_MAX_AGE"] = 0

PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
CELERY_BROKER_URL = "memory://"
