"""Which broker to use. It comes from SHIFTORA_BROKER, as other users could read a flag."""

import os
from contextlib import suppress
from typing import NamedTuple
from urllib.parse import unquote, urlsplit

from shiftora.errors import BadInput


class BrokerAddress(NamedTuple):
    host: str
    port: int
    username: str
    password: str
    vhost: str

    def __repr__(self) -> str:
        return f"the broker at {self.host}:{self.port}"


class UrlFormat(NamedTuple):
    scheme: str
    default_port: int
    takes_login: bool

    def from_environment(self) -> BrokerAddress:
        with suppress(ValueError):  # whose text may quote the password
            url = urlsplit(os.environ.get("SHIFTORA_BROKER") or f"{self.scheme}://127.0.0.1")
            # An unescaped "/", "?" or "#" in a password would pass its start off as the address.
            misread = "@" in url.path + url.query + url.fragment
            login = [unquote(part or "") for part in (url.username, url.password, url.path[1:])]
            login_fits = self.takes_login or not any(login)
            if url.scheme == self.scheme and url.hostname and login_fits and not misread:
                return BrokerAddress(url.hostname, url.port or self.default_port, *login)
        rest = (
            "[USER:PASSWORD@]HOST[:PORT][/VHOST], with any punctuation in the password "
            "percent-encoded"
            if self.takes_login
            else "HOST[:PORT], with one host and no login"
        )
        raise BadInput(f"for this transport, SHIFTORA_BROKER must be {self.scheme}://{rest}")
