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
    """Keys for S3, which the `credentials` function of a `RemoteStorage` returns.

    >>> storage = hr.RemoteStorage(credentials=lambda: hr.S3Credentials("my-id", "my-secret"))

    `expires_at` needs a time zone. The function is called again five minutes before it, or half way
    through a shorter life, and also when the server calls the keys expired or wrong.
    """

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
    """Reads `s3://`, `http://` and `https://` addresses, with settings of your own.

    >>> storage = hr.RemoteStorage(endpoint="http://localhost:9000", anonymous=True)

    Pass it to `open` as `storage`. What is left empty comes from the environment, and then from the
    same key of the profile in `~/.aws/config` and `~/.aws/credentials`, or in `AWS_CONFIG_FILE` and
    `AWS_SHARED_CREDENTIALS_FILE`.

    | Argument | Environment | Otherwise |
    |---|---|---|
    | `profile` | `AWS_PROFILE`, `AWS_DEFAULT_PROFILE` | "default" |
    | `endpoint` | `AWS_ENDPOINT_URL_S3`, `AWS_ENDPOINT_URL` | `endpoint_url`, or Amazon's |
    | `region` | `AWS_REGION`, `AWS_DEFAULT_REGION` | "us-east-1", or the bucket's |
    | `ca_bundle` | `AWS_CA_BUNDLE` | `SSL_CERT_FILE`, or the system's certificates |

    The profile's `ca_bundle` is for `s3://` only, and the `endpoint_url` for `s3` in its `services`
    section comes before its own. With an endpoint, the bucket's name goes into the path, unless the
    profile has `addressing_style = virtual` under `s3 =`. Proxies are set as for curl.

    **Credentials.** `anonymous` sends none. Otherwise the first of these is used: the `credentials`
    function, which any thread may call; `AWS_ACCESS_KEY_ID` with its secret and token, unless
    `profile` is given; the profile's keys; its `credential_process`; none. Certificates are always
    checked. A redirect gets no signature or token, gets a password only on the same host, and may
    not go from https to another protocol.

    **Addresses.** An S3 key is written as it is, with no escapes. A prefix with a nameless folder
    directly under it, as in `pets//cat.jpg`, cannot be listed; open `pets//` itself. In a web
    address, escapes are kept and spaces are escaped for you. Its password and its query go with
    every request to that host, but appear in no error. Without `s3:ListBucket`, S3 calls a missing
    object forbidden.

    **Failures.** A request is made up to `attempts` times if the server cannot be reached, answers
    408, 429 or most 5xx, or sends nothing for `stall_seconds`. The pause doubles from 0.1 s to 10
    s, plus a `Retry-After` of up to 60 s. A reply that is cut off is continued, and an attempt that
    brought new bytes is not counted. A missing, forbidden or archived object is a bad example. A
    missing bucket, refused credentials and a replaced object are always errors. So is a reply that
    a web server compresses unasked, but an S3 object or a `.gz` file gives its stored bytes. If the
    server ignores ranges or tells no size, each object is downloaded to a nameless file in
    `TMPDIR`.

    **Connections.** The process shares a pool, which takes three file descriptors a connection and
    at most half of `ulimit -n`. It keeps up to 256 idle ones, and a later request closes those idle
    for 30 s. Opening an object is one request. An image of up to 16 MiB comes whole with it, and
    for a moment takes its size again outside the loader's budget. libcurl, and for S3 libnettle and
    libexpat, are loaded on first use.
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
