"""Object stores and web servers, which C++ reads without the GIL."""

from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import datetime

from headrace import _core
from headrace._errors import UsageError
from headrace._handle import PathLike, checked
from headrace._pickling import Remade


@dataclass(frozen=True)
class S3Credentials:
    """They are asked for again before `expires_at`, which needs a time zone."""

    access_key_id: str = field(repr=False)
    secret_access_key: str = field(repr=False)
    session_token: str | None = field(default=None, repr=False)
    expires_at: datetime | None = None

    def __post_init__(self) -> None:
        # Checked here, because an error from C++ would quote the value.
        checked(str, self.access_key_id, "access_key_id")
        checked(str, self.secret_access_key, "secret_access_key")
        checked(str, self.session_token or "", "session_token")
        if (
            self.expires_at is not None
            and not checked(datetime, self.expires_at, "expires_at").tzinfo
        ):
            raise UsageError("expires_at: expected a time with a time zone, such as timezone.utc")


class RemoteStorage(Remade[_core.Storage]):
    """Reads `s3://`, `http://` and `https://` addresses, as opening one does by default.

    What is left empty comes from AWS's environment variables and files. `endpoint` is that of a
    server other than Amazon's, as in "http://localhost:9000". `credentials` is called, on any
    thread, before the first request and again before they expire; `anonymous` sends none.
    `ca_bundle` has the certificates to trust, in place of the system's. A request that brings no
    byte for `stall_seconds` is made again, up to `attempts` times in all.
    """

    def __init__(
        self,
        *,
        endpoint: str = "",
        region: str = "",
        profile: str = "",
        credentials: Callable[[], S3Credentials] | None = None,
        anonymous: bool = False,
        ca_bundle: PathLike = "",
        stall_seconds: float = 20,
        attempts: int = 8,
    ) -> None:
        ask = None if credentials is None else _asking(credentials)
        options = {
            "endpoint": endpoint,
            "region": region,
            "profile": profile,
            "credentials": ask,
            "anonymous": anonymous,
            "ca_bundle": ca_bundle,
            "stall_seconds": stall_seconds,
            "attempts": attempts,
        }
        self._adopt(_core.remote_storage(options), [ask])

    def __repr__(self) -> str:
        return "<RemoteStorage>"


def _asking(credentials: Callable[[], S3Credentials]) -> Callable[[], dict[str, object]]:
    if not callable(credentials):
        raise TypeError(f"credentials: expected a function, got {type(credentials).__name__}")

    def ask() -> dict[str, object]:
        given = checked(S3Credentials, credentials(), "credentials")
        return {
            "access_key_id": given.access_key_id,
            "secret_access_key": given.secret_access_key,
            "session_token": given.session_token or "",
            "expires_at": given.expires_at and given.expires_at.timestamp(),
        }

    return ask
