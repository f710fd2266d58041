"""pip's way in: scikit-build-core, and then auditwheel, which puts the libraries into the wheel.

With `--config-settings bundle=false`, the wheel uses the system's libraries instead. An editable
install always does. Every hook takes that setting, since a front end passes it to them all.
"""

import os
import shutil
import subprocess
import sys
import sysconfig
import tempfile
from pathlib import Path

from scikit_build_core import build

Settings = dict[str, list[str] | str]

BUNDLING_TOOLS = ["auditwheel>=6.8", "patchelf>=0.17"]


def get_requires_for_build_sdist(config_settings: Settings | None = None) -> list[str]:
    _, settings = _read(config_settings)
    return list(build.get_requires_for_build_sdist(settings))


def build_sdist(sdist_directory: str, config_settings: Settings | None = None) -> str:
    _, settings = _read(config_settings)
    return str(build.build_sdist(sdist_directory, settings))


def get_requires_for_build_editable(config_settings: Settings | None = None) -> list[str]:
    _, settings = _read(config_settings)
    return list(build.get_requires_for_build_editable(settings))


def build_editable(
    wheel_directory: str,
    config_settings: Settings | None = None,
    metadata_directory: str | None = None,
) -> str:
    _, settings = _read(config_settings)
    return str(build.build_editable(wheel_directory, settings, metadata_directory))


def prepare_metadata_for_build_editable(
    metadata_directory: str, config_settings: Settings | None = None
) -> str:
    _, settings = _read(config_settings)
    return str(build.prepare_metadata_for_build_editable(metadata_directory, settings))


def get_requires_for_build_wheel(config_settings: Settings | None = None) -> list[str]:
    bundles, settings = _read(config_settings)
    return [*build.get_requires_for_build_wheel(settings), *(BUNDLING_TOOLS if bundles else [])]


def prepare_metadata_for_build_wheel(
    metadata_directory: str, config_settings: Settings | None = None
) -> str:
    _, settings = _read(config_settings)
    return str(build.prepare_metadata_for_build_wheel(metadata_directory, settings))


def build_wheel(
    wheel_directory: str,
    config_settings: Settings | None = None,
    metadata_directory: str | None = None,
) -> str:
    bundles, settings = _read(config_settings)
    with tempfile.TemporaryDirectory() as scratch:
        wheel = Path(scratch, build.build_wheel(scratch, settings, metadata_directory))
        if bundles:
            wheel = _bundled(wheel)
        Path(wheel_directory).mkdir(parents=True, exist_ok=True)
        shutil.copy(wheel, wheel_directory)
    return wheel.name


def _read(config_settings: Settings | None) -> tuple[bool, Settings]:
    """Whether to bundle, and the settings for scikit-build-core, which refuses unknown ones."""
    settings = dict(config_settings or {})
    bundle = settings.pop("bundle", "true")
    if bundle not in ("true", "false"):
        sys.exit(f"bundle: expected true or false, got {bundle!r}")
    return bundle == "true", settings


def _bundled(wheel: Path) -> Path:
    folder = wheel.parent / "bundled"
    # patchelf is there, also in an environment that has not been activated.
    path = os.pathsep.join([*os.get_exec_path(), sysconfig.get_path("scripts")])
    command = [sys.executable, "-m", "auditwheel", "repair", "--wheel-dir", str(folder), str(wheel)]
    if subprocess.run(command, env={**os.environ, "PATH": path}, check=False).returncode != 0:
        sys.exit(
            "auditwheel could not bundle the libraries. To use the system's instead, give pip:\n"
            "  --config-settings bundle=false"
        )
    return next(folder.glob("*.whl"))
