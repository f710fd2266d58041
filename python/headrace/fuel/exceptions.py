"""The exceptions that Fuel has names for."""

from headrace import UsageError

__all__ = ["AxisLabelsMismatchError", "ConfigurationError"]


class AxisLabelsMismatchError(UsageError):
    """A source's axes are not the ones that a transformer works on."""


class ConfigurationError(UsageError):
    """A setting is missing or wrong."""
