"""Where Python's package managers put NVRTC."""

import sys
from pathlib import Path

from . import _native


def add_folders() -> None:
    """Has the library look in NVIDIA's wheels, and in a conda environment even if that is not activated."""
    wheels = [Path(entry, "nvidia", name, "lib") for name in ("cu13", "cuda_nvrtc") for entry in sys.path]
    for folder in [*wheels, Path(sys.prefix, "lib")]:
        if any(folder.glob("libnvrtc.so.1[23]")):
            _native.add_cuda_folder(str(folder.absolute()))
