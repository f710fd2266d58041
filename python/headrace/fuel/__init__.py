"""Fuel's interface on Headrace's engine: change `fuel.x` to `headrace.fuel.x` in the imports."""

from headrace.fuel.config_parser import config

__all__ = ["config"]
