"""Settings of running an encoder."""

from dataclasses import dataclass
from typing import Literal

from sensestream.core.settings import setting

Device = Literal["cpu", "cuda"]


@dataclass(frozen=True, kw_only=True)
class DeviceSettings:
    """With --method contextual."""

    device: Device = setting("cpu", "What the encoder runs on.")
