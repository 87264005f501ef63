"""JSON over HTTP with one engine: logins, kept connections, limits, and what a failure means."""

import base64
import logging
import os
import ssl
from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property
from typing import Any
from urllib.parse import quote, quote_plus

import httpx2
import orjson

from striver.core import http
from striver.engines.options import HttpOptions
from striver.engines.replies import EngineError, lookup

MAX_RESPONSE_BYTES = 16 * 2**20
# Firewalls forget idle connections without telling either end, so ours are given up first.
_IDLE_SECONDS = 30
_KEPT_CONNECTIONS = 16
_DROPPED = (httpx2.ReadError, httpx2.WriteError, httpx2.RemoteProtocolError)
_LOGIN_ADVICE = "Set `username` and `password_env`, or `token_env`, to a login that may do this."
_STATUS_ADVICE = {
    400: "Check `fields` and `params`.",
    401: _LOGIN_ADVICE,
    403: _LOGIN_ADVICE,
    404: "Check `url`.",
    405: "Check `url`.",
    429: "Raise the engine's rate limit for this machine.",
}


class Connection:
    """Requests to one engine. All its coroutines must run on the same event loop."""

    def __init__(self, options: HttpOptions, status_advice: Mapping[int, str]) -> None:
        self._options = options
        self._status_advice = {**_STATUS_ADVICE, **status_advice}
        self._idle: list[httpx2.AsyncClient] = []
        self._secrets: set[str] = set()

    async def json(
        self,
        method: str,
        url: str,
        params: Mapping[str, Any] | None = None,
        content: bytes | None = None,
        *,
        headers: Mapping[str, str] | None = None,
        media_type: str = "application/json",
        max_bytes: int = MAX_RESPONSE_BYTES,
    ) -> Any:
        """The parsed answer. The caller bounds the time, since a reply may trickle for ever."""
        headers = {**(headers or {}), "Content-Type": media_type} if content else headers
        try:
            response, body = await self._exchange(
                method, url, max_bytes, params=params, content=content, headers=headers
            )
        except http.ProxyFailure as error:
            raise _proxy_error(error) from None
        except (httpx2.HTTPError, httpx2.InvalidURL, ssl.SSLError) as error:
            raise _unreachable(error, self._proxy) from None
        if not response.is_success:
            raise self._refusal(response, body)
        try:
            return orjson.loads(
                body.decode(response.encoding or "utf-8", "replace").lstrip("\ufeff")
            )
        except orjson.JSONDecodeError:
            raise EngineError(
                "the answer is not JSON", "Check `url`: it may lead to a web page or a login form."
            ) from None

    def explain(self, error: EngineError) -> str:
        """The problem and its fix, for the operator. Servers may echo secrets; those are masked."""
        said = error.said
        for secret in sorted(self._secrets, key=len, reverse=True):
            for spelling in (secret, quote(secret, safe=""), quote_plus(secret)):
                said = said.replace(spelling, "***")
        return replace(error, said=said).explanation

    async def close(self) -> None:
        while self._idle:
            await self._idle.pop().aclose()

    async def _exchange(
        self, method: str, url: str, max_bytes: int, **request: Any
    ) -> tuple[httpx2.Response, bytes]:
        """Ask, and ask again for as long as kept connections turn out to have been dropped.

        A client serves one request at a time, and only success keeps it. In a shared pool,
        a cancelled request can leave its connection taken for ever, until none is left.
        """
        while True:
            kept = bool(self._idle)
            client = self._idle.pop() if kept else httpx2.AsyncClient(**self._client_settings)
            reusable = False
            try:
                async with client.stream(method, url, **request) as response:
                    body = await _read(response, max_bytes)
                reusable = len(self._idle) < _KEPT_CONNECTIONS
                return response, body
            except _DROPPED:
                if not kept:
                    raise
            finally:
                if reusable:
                    self._idle.append(client)
                else:
                    await client.aclose()

    @cached_property
    def _proxy(self) -> http.Proxy | None:
        return http.proxy_for(self._options.url)

    @cached_property
    def _client_settings(self) -> dict[str, Any]:
        options = self._options
        headers = httpx2.Headers({"Accept": "application/json"}, encoding="utf-8")
        headers["User-Agent"] = f"{http.USER_AGENT} httpx2/{httpx2.__version__}"
        secrets = {name: self._secret(source) for name, source in options.headers_env.items()}
        for name, value in (options.headers | secrets).items():
            headers[name] = value
        if options.token_env:
            headers["Authorization"] = f"Bearer {self._secret(options.token_env)}"
        if options.password_env:
            login = f"{options.username}:{self._secret(options.password_env)}"
            encoded = base64.b64encode(login.encode()).decode()
            self._secrets.add(encoded)
            headers["Authorization"] = f"Basic {encoded}"
        # At the level INFO, httpx2 logs each address, with the query and any secret in it.
        logging.getLogger("httpx2").setLevel(logging.WARNING)
        return {
            "headers": headers,
            "params": {name: self._secret(source) for name, source in options.params_env.items()},
            "verify": self._trust(),
            "proxy": self._proxy and httpx2.Proxy(self._proxy.url, auth=self._proxy.login),
            "trust_env": False,
            "limits": httpx2.Limits(keepalive_expiry=_IDLE_SECONDS),
            "timeout": None,
        }

    def _secret(self, variable: str) -> str:
        secret = os.environ.get(variable, "").strip()
        if not secret or not secret.isprintable():
            raise EngineError(
                "a secret is missing", f"Set the environment variable {variable} to one line."
            )
        self._secrets.add(secret)
        return secret

    def _trust(self) -> ssl.SSLContext:
        try:
            return http.trust_for(self._options.url, self._options.ca_file)
        except OSError as error:
            raise EngineError(
                "cannot read the certificate", "Set `ca_file` to a PEM file.", str(error)
            ) from None

    def _refusal(self, response: httpx2.Response, body: bytes) -> EngineError:
        status = response.status_code
        if self._proxy and status == 407:
            return _proxy_error(http.ProxyFailure(self._proxy.variable, "asks for a login (407)"))
        if response.is_redirect:
            target = response.headers.get("Location", "").partition("?")[0]
            advice = "Redirects are not followed: set `url` to the engine's own address."
            return EngineError("redirected", advice, target, status=status)
        return EngineError(
            f"HTTP {status}",
            self._status_advice.get(status, "See the engine's own log."),
            _stated_reason(body),
            status=status,
            outage=status == 429 or status >= 500,
            retry_after=http.retry_after(response.headers.get("Retry-After", "")),
        )


async def _read(response: httpx2.Response, max_bytes: int) -> bytes:
    body = bytearray()
    async for chunk in response.aiter_bytes():
        body += chunk
        if len(body) > max_bytes:
            advice = f"Lower `size`: the limit is {max_bytes >> 20} MiB."
            raise EngineError("the answer is too large", advice)
    return bytes(body)


def _proxy_error(failure: http.ProxyFailure) -> EngineError:
    return EngineError("the proxy failed", str(failure), outage=True)


def _unreachable(error: Exception, proxy: http.Proxy | None) -> EngineError:
    if proxy and isinstance(error, httpx2.ProxyError):
        return _proxy_error(http.ProxyFailure(proxy.variable, f"failed ({error})"))
    if "CERTIFICATE_VERIFY_FAILED" in str(error):
        problem = "untrusted certificate"
        advice = "Set `ca_file` to the certificate of the authority that signed it."
    elif isinstance(error, httpx2.ConnectError):
        problem, advice = "cannot connect", "Check `url`, and that the engine is running."
    else:
        problem, advice = "the connection broke", "Check `url`: its port, and http or https."
    return EngineError(problem, advice + (proxy.hint if proxy else ""), str(error), outage=True)


def _stated_reason(body: bytes) -> str:
    """The message in an error's body, wherever OpenSearch, Solr and most others put it."""
    try:
        parsed = orjson.loads(body)
    except orjson.JSONDecodeError:
        return ""
    places = ("error.root_cause.reason", "error.reason", "error.msg", "error.message", "error")
    found = next((found for place in places if (found := lookup(parsed, place))), "")
    return found if isinstance(found, str) else body.decode(errors="replace")
