"""The errors that a user can act on. Each message names the value, the cause and the fix."""


class SenseStreamError(Exception):
    """The root of our errors. The command line prints one as a single line and exits with 1."""


class UsageError(SenseStreamError):
    """A setting or argument is wrong. The command line exits with 2."""


class InputError(SenseStreamError):
    """A file, document or context cannot be used."""


class StoreError(SenseStreamError):
    """The store is missing, full, or of another format or pipeline."""


class ModelError(SenseStreamError):
    """A model is missing, damaged or of another format."""


class UnknownWordError(SenseStreamError):
    """The model has nothing on a word or sense. The message says why."""


class DamagedModelError(ModelError):
    """A model's files are not the ones that were published."""


class EncoderError(SenseStreamError):
    """A pretrained encoder cannot be fetched, read or run."""
