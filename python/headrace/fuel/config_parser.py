"""Fuel's settings."""

import functools
import importlib
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any, Generic, TypeVar

from headrace.fuel.exceptions import ConfigurationError

__all__ = ["Configuration", "config"]

_Value = TypeVar("_Value")


class _Setting(Generic[_Value]):
    """What was assigned, or else is in the environment, or in the file, or is the default."""

    def __init__(self, parse: Callable[[Any], _Value], variable: str = "", default: object = None):
        self._parse = parse
        self._variable = variable
        self._default = default

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __set__(self, config: "Configuration", value: object) -> None:
        vars(config)[self._name] = value

    def __get__(self, config: "Configuration", owner: type) -> _Value:
        value = vars(config).get(self._name, os.environ.get(self._variable))
        if value is None:
            file = Path(os.environ.get("FUEL_CONFIG", "~/.fuelrc")).expanduser()
            value = _read(file).get(self._name, self._default)
        if value is None:
            raise ConfigurationError(f"Fuel's {self._name} is not set; set {self._variable}")
        return self._parse(value)


@functools.cache
def _read(file: Path) -> dict[str, object]:
    if not file.is_file():
        return {}
    try:
        yaml = importlib.import_module("yaml")
    except ImportError:
        raise ConfigurationError(f"{file}: reading it needs the package PyYAML") from None
    settings = yaml.safe_load(file.read_bytes()) or {}
    if not isinstance(settings, dict):
        raise ConfigurationError(f"{file}: expected lines such as 'data_path: /data'")
    return settings


def _folders(value: Any) -> list[str]:
    if isinstance(value, str | os.PathLike):
        value = os.fspath(value).split(os.pathsep)
    return [os.fspath(folder) for folder in value]


class Configuration:
    """The type of `config`."""

    data_path = _Setting(_folders, "FUEL_DATA_PATH")
    default_seed = _Setting(int, default=1)
    floatX = _Setting(str, "FUEL_FLOATX", default="float32")


config = Configuration()
