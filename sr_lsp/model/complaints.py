"""What a server's refusal means, and how to tell the user."""

import difflib
import re
from collections.abc import Sequence
from typing import Any

import httpx2
import openai

from sr_lsp.base.errors import Cure

_OVERFLOW = re.compile(
    r"context.(size|length|window)|too many tokens|prompt is too long|input token count", re.I
)
_STATED_CONTEXT = re.compile(
    r"(?:n_ctx\W+|context (?:length|size) (?:is |of (?:only )?|\()|tokens allowed \(?|tokens > )"
    r"(\d+)"
)
_ABOUT_EFFORT = re.compile(r"reasoning|effort|\bthink", re.I)
_MOST_OFFERED = 12
_CURES = {
    401: "Set SR_LSP_API_KEY, or the editor's key, to a key for this endpoint.",
    402: "Add credit to the account.",
    403: "Check that the key may use this model.",
    404: "Check the model's name, and the base URL, which usually ends in /v1.",
    407: "Put the proxy's user and password into HTTPS_PROXY.",
    429: "Wait and try again, or check the account's quota.",
}
_SETTINGS: dict[int, Cure] = {400: "model", 401: "key", 403: "key", 404: "model", 422: "model"}


class DroppedError(Exception):
    """A stream ended before the model did."""


def complaint_in(error: Exception) -> str:
    return str(getattr(error, "body", None) or error)


def is_overflow(error: Exception) -> bool:
    status = getattr(error, "status_code", 400)
    return status in (400, 413, 422, 500) and bool(_OVERFLOW.search(complaint_in(error)))


def stated_context(error: Exception) -> int | None:
    match = _STATED_CONTEXT.search(complaint_in(error))
    return int(match[1]) if match else None


def is_about_effort(error: Exception) -> bool:
    is_refusal = getattr(error, "status_code", 0) in (400, 422)
    return is_refusal and bool(_ABOUT_EFFORT.search(_message(getattr(error, "body", None))))


def is_about_the_name(error: Exception) -> bool:
    status, said = getattr(error, "status_code", 0), _message(getattr(error, "body", None))
    return status in (404, 410) or (status in (400, 422) and "model" in said.lower())


def offered(served: Sequence[str], wanted: str = "") -> str:
    """A server's models, with the nearest to the wanted one first. Some serve hundreds."""
    names = difflib.get_close_matches(wanted, served, len(served), 0) if wanted else sorted(served)
    more = len(names) - _MOST_OFFERED
    rest = f", and {more} more that `sr-lsp doctor` lists" if more > 0 else ""
    return ", ".join(names[:_MOST_OFFERED]) + rest


def explained(error: Exception, *, proxied: bool) -> tuple[str, str, str, Cure | None]:
    """What the server did, its own words if it had any, the cure, and the setting for that."""
    if isinstance(error, openai.APIStatusError):
        said, status = _message(error.body), error.status_code
        # Gemini answers a wrong key with 400.
        meant = 401 if status == 400 and "API key" in said else status
        cure = _CURES.get(meant)
        if wait := error.response.headers.get("Retry-After", "").partition(".")[0].lstrip("0"):
            said += f"; retry after {wait} s" if wait.isdigit() else f"; retry after {wait}"
        usual = "Try again later" if status >= 500 else "Check the model's name"
        return (
            f"answered {status}",
            said,
            cure or f"{usual}, or see the server's log.",
            _SETTINGS.get(meant),
        )
    if isinstance(error, TimeoutError | openai.APITimeoutError):
        return (
            "did not answer in time",
            "",
            "Check the server, or raise request-seconds.",
            "timeout",
        )
    if isinstance(error, DroppedError):
        return "keeps breaking off its reply", str(error), "Check the server and the network.", None
    if isinstance(error, openai.APIConnectionError | httpx2.TransportError):
        said = str(error.__cause__ or "")
        if "CERTIFICATE" in said.upper():
            return (
                "is not trusted",
                said,
                "Name its authority's certificate in SSL_CERT_FILE.",
                None,
            )
        if proxied:
            return (
                "cannot be reached through the proxy",
                said,
                "Check HTTPS_PROXY and NO_PROXY.",
                None,
            )
        return "cannot be reached", "", "Start the server, or correct the base URL.", "endpoint"
    cure = "Check that the base URL is that of an OpenAI-compatible API."
    return "gave no usable answer", str(error), cure, "endpoint"


def _message(body: Any) -> str:
    """Servers wrap it in `error`, in a list, or in nothing."""
    match body:
        case [inner, *_] | {"message": inner} | {"error": inner} | {"detail": inner}:
            return _message(inner)
    return str(body or "")
