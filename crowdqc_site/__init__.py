"""The stand-alone site."""

import os

# Without this, the allocator inside polars holds on to some 200 MB after reading a large file.
os.environ.setdefault("_RJEM_MALLOC_CONF", "dirty_decay_ms:0,muzzy_decay_ms:0")
