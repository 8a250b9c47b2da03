"""Connection settings for both Kafka clients, and the cause when there is no connection."""

import asyncio
import socket
import ssl
from collections.abc import Iterable
from typing import Any

from aiokafka import errors
from aiokafka.conn import create_conn

from sensestream.core.errors import SenseStreamError, UsageError
from sensestream.workers.settings import KafkaSettings
from . import client_fixes  # noqa: F401

PROBE_TIMEOUT_MS = 5000

_TRANSIENT = {
    # A broker is leaving, has left or is coming back.
    "BrokerNotAvailable",
    "KafkaTimeout",
    "KafkaUnavailable",
    "ReplicaNotAvailable",
    "StaleControllerEpoch",
    "Unknown",
    # A producer lost its place in an outage. A new one gets through.
    "InvalidProducerEpoch",
    "OutOfOrderSequenceNumber",
    "ProducerFenced",
    "UnknownProducerId",
}
"""Errors that pass with a restart or an election, though a client does not call them retriable."""


class KafkaFailure(SenseStreamError):
    """Kafka refused what we asked."""


class UnreachableError(KafkaFailure):
    """No broker answers, which may pass."""


def error_name(error: BaseException) -> str:
    """The same for both clients."""
    return type(error).__name__.removesuffix("Error")


def is_transient(error: BaseException) -> bool:
    if error_name(error) == "Kafka":  # a client's wrapper for what it did not expect
        cause = error.__cause__
        return not isinstance(cause, errors.KafkaError) or is_transient(cause)
    return getattr(error, "retriable", False) or error_name(error) in _TRANSIENT


def security(settings: KafkaSettings) -> dict[str, Any]:
    """The keyword arguments for TLS and SASL, which kafka-python and aiokafka name alike."""
    options: dict[str, Any] = {"security_protocol": "PLAINTEXT"}
    if settings.encrypted:
        options = {"security_protocol": "SSL", "ssl_context": _tls(settings)}
    if settings.sasl_username is not None:
        options |= {
            "security_protocol": "SASL_" + options["security_protocol"],
            "sasl_mechanism": settings.sasl_mechanism,
            "sasl_plain_username": settings.sasl_username,
            "sasl_plain_password": settings.sasl_password,
        }
    return options


def _tls(settings: KafkaSettings) -> ssl.SSLContext:
    try:
        context = ssl.create_default_context(cafile=settings.tls_ca)
    except OSError as error:
        raise UsageError(f"Cannot use --tls-ca {settings.tls_ca}: {error.strerror}.") from None
    if settings.tls_cert:
        try:
            context.load_cert_chain(settings.tls_cert, settings.tls_key, password="")
        except OSError as error:
            raise UsageError(
                f"Cannot use --tls-cert {settings.tls_cert} with its key, which must be "
                f"unencrypted PEM: {error.strerror}."
            ) from None
    return context


def probe(settings: KafkaSettings, addresses: Iterable[tuple[str, int]]) -> None:
    """Return if any of the addresses lets us in. The clients' own retries hide why none does."""

    async def attempt(host: str, port: int) -> KafkaFailure | None:
        try:
            connection = await create_conn(
                host, port, request_timeout_ms=PROBE_TIMEOUT_MS, **security(settings)
            )
        except (OSError, errors.KafkaError, ValueError) as error:
            return _explain(error, f"{host}:{port}", settings)
        await connection.close()
        return None

    async def attempts() -> list[KafkaFailure | None]:
        return await asyncio.gather(*(attempt(*address) for address in addresses))

    outcomes = asyncio.run(attempts())
    if all(outcomes):
        raise min(filter(None, outcomes), key=lambda error: isinstance(error, UnreachableError))


def _explain(error: Exception, address: str, settings: KafkaSettings) -> KafkaFailure:
    match error:
        case ssl.SSLCertVerificationError():
            return KafkaFailure(
                f"The certificate of {address} is not trusted: {error.verify_message.rstrip('.')}. "
                "Give its authority with --tls-ca, and use the host name that it was issued for."
            )
        case errors.SaslAuthenticationFailed():
            return KafkaFailure(
                f'Authentication failed at {address}: wrong user name or password for "'
                f'{settings.sasl_username}" with {settings.sasl_mechanism}.'
            )
        case errors.UnsupportedSaslMechanismError():
            return KafkaFailure(
                f"{address} does not offer {settings.sasl_mechanism}. Try another --sasl-mechanism."
            )
        case errors.IllegalSaslStateError():
            return KafkaFailure(f"{address} takes no SASL login. Leave out --sasl-username.")
        case socket.gaierror() | UnicodeError():
            cause = "the host name is unknown. Check --brokers"
        case TimeoutError():
            cause = "it did not answer in time. Check --brokers and --tls"
        case ssl.SSLError() | ConnectionResetError():
            cause = "the TLS handshake failed. Check that this port speaks TLS, and --tls-cert"
        case OSError() if not isinstance(error, BrokenPipeError):
            cause = "the connection was refused. Start Kafka, or check --brokers"
        case _:
            need = "a client certificate (--tls-cert)" if settings.encrypted else "TLS (--tls)"
            cause = f"it hung up. It may need {need}"
    return UnreachableError(f"Cannot reach a Kafka broker at {address}: {cause}.")
