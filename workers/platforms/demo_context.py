"""What each app's `demo.seed` is given to build on."""

from dataclasses import dataclass, field

import numpy as np

from workers.platforms.audit import Actor
from workers.platforms.models import Platform


@dataclass
class Demo:
    platform: Platform
    operator: Actor
    address: str
    """Where the site will answer, with no closing slash."""
    random: np.random.Generator
    notes: dict[str, str] = field(default_factory=dict)
    """Printed for the person who started the demo."""
