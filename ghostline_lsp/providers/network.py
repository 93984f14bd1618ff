"""Proxies and certificates. The HTTP libraries read the environment, and this mends what they get wrong."""

import ipaddress
import os
import ssl
from collections.abc import Iterator
from contextlib import contextmanager
from types import ModuleType
from typing import Any
from urllib.parse import urlsplit

from ghostline_lsp.errors import GhostlineError

PROXY_SCHEMES = ("http", "https", "socks5", "socks5h")


def is_loopback(url: str) -> bool:
    address = _address(url)
    if address is None:
        return f".{urlsplit(url).hostname}".rstrip(".").endswith(".localhost")
    return address.is_loopback or address.is_unspecified


def is_local(url: str) -> bool:
    """On this machine or its own network."""
    address = _address(url)
    named = (urlsplit(url).hostname or "").endswith((".local", ".lan", ".docker.internal"))
    return is_loopback(url) or (address.is_private if address else named)


def client_options(library: ModuleType, url: str) -> dict[str, Any]:
    """For a client of `httpx` or `httpx2`. A prompt for this machine must never go to a proxy."""
    return {"trust_env": False, "verify": library.create_ssl_context()} if is_loopback(url) else {}


def proxy_variable(url: str) -> str | None:
    """The variable whose proxy carries requests to this address."""
    from urllib.request import proxy_bypass

    parts, names = urlsplit(url), {name.upper() for name in _proxies()}
    if is_loopback(url) or not names or proxy_bypass(parts.hostname or ""):
        return None
    return next((name for name in (f"{parts.scheme.upper()}_PROXY", "ALL_PROXY") if name in names), None)


@contextmanager
def reading_the_environment() -> Iterator[None]:
    """Around the making of a client, and the import of an SDK, which may make one. Names what is wrong."""
    for name, value in _proxies().items():
        if value.startswith("socks://"):  # As GNOME writes it. The libraries know it only with its version.
            os.environ[name] = value.replace("socks", "socks5", 1)
    try:
        yield
    except Exception as error:
        if problem := _certificate_problem() if isinstance(error, OSError) else _proxy_problem():
            raise GhostlineError(f"{problem} Correct it or unset it where the editor starts.") from error
        raise


def _certificate_problem() -> str | None:
    try:
        if file := os.environ.get("SSL_CERT_FILE"):
            ssl.create_default_context(cafile=file)
    except OSError as error:
        cause = "holds no certificate in PEM form" if isinstance(error, ssl.SSLError) else "cannot be read"
        return f"SSL_CERT_FILE names {file}, which {cause}."
    return None


def _proxy_problem() -> str | None:
    """The value is not repeated, since it may hold a password."""
    for name, value in _proxies().items():
        try:
            parts = urlsplit(value if "://" in value else f"http://{value}")
            usable = parts.scheme in PROXY_SCHEMES and parts.hostname and parts.port != 0
        except ValueError:
            usable = False
        if not usable:
            return f"{name} is not a proxy's address, such as http://HOST:PORT or socks5://HOST:PORT."
    return None


def _proxies() -> dict[str, str]:
    names = ("http_proxy", "https_proxy", "all_proxy")
    return {name: value for name, value in os.environ.items() if value and name.lower() in names}


def _address(url: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        address = ipaddress.ip_address(urlsplit(url).hostname or "")
    except ValueError:
        return None
    return getattr(address, "ipv4_mapped", None) or address
