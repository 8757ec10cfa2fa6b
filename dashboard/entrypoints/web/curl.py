"""Writes a shell command that signs an event with `WEBHOOK_SECRET` when it is run, and posts it."""

import shlex

from dashboard.providers.protocol import Provider

DEFAULT_URL = "http://localhost:3000/hooks"
PLAIN_BYTES = frozenset(range(0x20, 0x7F)) - frozenset(b"'\\%!")


def curl_command(provider: type[Provider], body: bytes, delivery_id: str, correlation_id: str | None) -> str:
    """For any POSIX shell. The brackets keep its variables, and a failure, out of the reader's own shell."""
    labels = provider.label_headers(delivery_id, correlation_id)
    signature = provider.scheme.headers("${timestamp}", "${signature}")
    headers = [
        *(shlex.quote(f"{name}: {value}") for name, value in labels.items()),
        *(f'"{name}: {value}"' for name, value in signature.items()),
    ]
    lines = [
        'secret="${WEBHOOK_SECRET:?}"',
        f"payload() {{ printf -- '{_for_printf(body)}'; }}",
        "timestamp=$(date +%s)",
        """signature=$({ printf '%s.' "$timestamp"; payload; } |""",
        """  openssl dgst -sha256 -hmac "$secret" | sed 's/.* //')""",
        f"payload | curl -i --noproxy '*' \"${{WEBHOOK_URL:-{DEFAULT_URL}}}\" \\",
        *(f"  -H {header} \\" for header in headers),
        "  --data-binary @-",
    ]
    return "\n  ".join(["(", *lines]) + "\n)"


def _for_printf(body: bytes) -> str:
    """As plain ASCII, which a clipboard and a terminal pass on unchanged."""
    return "".join(chr(byte) if byte in PLAIN_BYTES else f"\\{byte:03o}" for byte in body)
