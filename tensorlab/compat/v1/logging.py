"""TensorFlow 1's ``tf.logging``: the methods of Python's logger "tensorflow"."""

import logging as _logging
from logging import DEBUG, ERROR, FATAL, INFO, WARN

_logger = _logging.getLogger("tensorflow")
_handler = _logging.StreamHandler()
_handler.setFormatter(_logging.Formatter(_logging.BASIC_FORMAT))
_handler.addFilter(lambda record: not _logging.getLogger().handlers)  # Or each line shows twice.
_logger.addHandler(_handler)

debug, info, error, fatal, log = (
    _logger.debug,
    _logger.info,
    _logger.error,
    _logger.fatal,
    _logger.log,
)
warn = warning = _logger.warning
get_verbosity, set_verbosity = _logger.getEffectiveLevel, _logger.setLevel

__all__ = [
    "DEBUG",
    "ERROR",
    "FATAL",
    "INFO",
    "WARN",
    "debug",
    "error",
    "fatal",
    "get_verbosity",
    "info",
    "log",
    "set_verbosity",
    "warn",
    "warning",
]
