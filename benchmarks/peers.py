"""Finding the programs that crowdqc is compared with. None of them is a dependency."""

import subprocess
from pathlib import Path

Command = list[str | Path]

CROWD_KIT_VERSION = "1.4.2"


def crowd_kit(python: str) -> Command | None:
    """The command that runs `crowd_kit_peer`. Says so if that interpreter cannot."""
    version = _output([python, "-c", "from importlib.metadata import version; print(version('crowd-kit'))"])
    if version is None:
        print(
            f"\ncrowd-kit is missing from {python}, so nothing is compared with it. Install "
            f"crowd-kit=={CROWD_KIT_VERSION} in an environment of its own, and give its Python as --peer."
        )
        return None
    print(f"\nPeer: crowd-kit {version}")
    # Isolated, or this folder's modules would hide libraries of the same name.
    return [python, "-I", Path(__file__).with_name("crowd_kit_peer.py")]


def has_r_package(name: str) -> bool:
    """Says so if not."""
    version = _output(["Rscript", "-e", f"cat(format(packageVersion('{name}')))"])
    if version is None:
        print(f"\nR's {name} is missing, so nothing is compared with it. Debian has r-cran-{name.lower()}.")
    else:
        print(f"\nPeer: {name} {version}")
    return version is not None


def _output(command: Command) -> str | None:
    try:
        return subprocess.run(command, check=True, capture_output=True, text=True).stdout.strip()
    except (OSError, subprocess.CalledProcessError):
        return None
