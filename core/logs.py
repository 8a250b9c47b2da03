"""One line an event, as text or JSON. No line holds a secret or any of a message's content."""

import json
import logging
import traceback
from datetime import UTC, datetime
from pathlib import Path

from .errors import SenseStreamError

log = logging.getLogger(__name__)  # not the package's, under which our Faust subclasses log
_SOURCE = str(Path(__file__).parents[1])


def error_text(error: BaseException) -> str:
    """Our own errors in full. Others may quote a document, so only their type and place."""
    if isinstance(error, SenseStreamError | OSError):
        return str(error)
    every = traceback.extract_tb(error.__traceback__)
    ours = [frame for frame in every[:-2] if frame.filename.startswith(_SOURCE)]
    frames = ours[-3:] + every[-2:]
    places = " < ".join(f"{Path(frame.filename).name}:{frame.lineno}" for frame in frames[::-1])
    return f"Unexpected {type(error).__name__} at {places or 'an unknown place'}."


class _Formatter(logging.Formatter):
    def __init__(self, worker: str, as_json: bool) -> None:
        super().__init__()
        self._worker, self._as_json = worker, as_json

    def format(self, record: logging.LogRecord) -> str:
        moment, level = datetime.fromtimestamp(record.created, UTC), record.levelname.lower()
        message = record.getMessage()
        if self._as_json:
            stamp = moment.isoformat(timespec="milliseconds")
            line = {"time": stamp, "level": level, "worker": self._worker, "message": message}
            return json.dumps(line | getattr(record, "fields", {}))
        message = "".join(letter if letter.isprintable() else " " for letter in message)
        mark = "" if record.levelno == logging.INFO else f"{level}: "
        return f"{moment.astimezone():%Y-%m-%d %H:%M:%S} {self._worker:<12} {mark}{message}"


def start_logging(worker: str, *, as_json: bool = False, clients: bool = False) -> None:
    """`clients` lets the Kafka clients' own warnings through."""
    handler = logging.StreamHandler()
    handler.setFormatter(_Formatter(worker, as_json))
    # Libraries stay silent unless named here: Faust and asyncio print whole messages.
    logging.basicConfig(handlers=[handler], level=logging.CRITICAL + 1, force=True)
    logging.captureWarnings(True)
    log.setLevel(logging.INFO)
    if clients:
        for client in ("aiokafka", "kafka"):
            logging.getLogger(client).setLevel(logging.WARNING)


def log_fields(**values: object) -> dict[str, object]:
    """The `extra` of a log call: keys of their own in JSON."""
    return {"fields": values}
