"""Finds files in `config.data_path`."""

import os
from pathlib import Path

from headrace import IoError
from headrace.fuel.config_parser import config

__all__ = ["find_in_data_path"]


def _data_folders() -> list[Path]:
    return [Path(os.path.expandvars(folder)).expanduser() for folder in config.data_path]


def find_in_data_path(filename: str | os.PathLike[str]) -> str:
    """The path of a file or folder, in the first folder of the data path that has it."""
    for folder in _data_folders():
        if (folder / filename).exists():
            return str(folder / filename)
    raise IoError(f"{filename}: it is in no folder of Fuel's data path, {config.data_path}")
