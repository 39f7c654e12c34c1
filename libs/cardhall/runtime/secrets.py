"""Secrets are files in one folder, apart from the databases, made when first needed."""

import os
import re
import tempfile
from contextlib import suppress
from pathlib import Path

from cardhall.runtime.settings import SettingsError, read_text
from cardhall.runtime.world import World

STACK_CREDENTIAL = "stack-credential"
BOT_KEY = "bot-key"
_SECRET_BYTES = 32
_DIFFERENT_CHARACTERS_MIN = 5
#: How RSA, elliptic-curve and Ed25519 public keys begin without their PEM lines.
BARE_PUBLIC_KEY = r"(MII|MIG|MFk|MFY|MHY|MCow|MEMw)[A-Za-z0-9+/=\s]{50,}"
#: What gets pasted in a secret's place. Others know it or can guess it, and could sign with it.
_NOT_SECRETS = {
    "a URL": r"(?i)[a-z]{2}:\\?/\\?/|^([a-z0-9-]+\.)+[a-z]{2,}(:\d+)?/",
    "a host or file name": r"^[a-z0-9_.-]+\.[a-z]{2,}$|\.(pem|pub|key|crt|cer|json|txt)$",
    "a path": r"^[~.]*(/[a-z0-9_.-]+){2,}$|^[A-Za-z]:\\[\w\\ .-]+$",
    "a variable's name": r"^\$[A-Z_]+$|^\$[{(].*[})]$|^%\w+%$",
    "JSON or XML": r'^[\[{\s]*\{\s*"|^\{.*\}$|^<.*>$',
    "a key or a certificate": (
        rf"-----BEGIN|LS0tLS1CRUdJT|^(ssh|ecdsa|sk)-\S+ AAAA|(^|[\s=:]){BARE_PUBLIC_KEY}$"
    ),
    "a placeholder": r"(?i)(change|replace)[ _-]?(me|this)|your[ _-].*secret|at-least-256-bits",
}


def mistaken_for_secret(text: str) -> str | None:
    """What the text is, such as "a URL", if it is plainly no secret."""
    if len(set(text)) < _DIFFERENT_CHARACTERS_MIN:
        return "a placeholder"
    bare = text.strip("\"'`“”")
    return next((name for name, form in _NOT_SECRETS.items() if re.search(form, bare)), None)


def create_private_file(path: Path, content: bytes) -> None:
    """Writes a file that only its owner can read, whole or not at all. An existing one stays."""
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with tempfile.NamedTemporaryFile(dir=path.parent, prefix=".new-") as draft:
        draft.write(content)
        draft.flush()
        os.fsync(draft.fileno())
        with suppress(FileExistsError):  # of services that start together, the first wins
            os.link(draft.name, path)
    folder = os.open(path.parent, os.O_RDONLY)
    try:
        os.fsync(folder)
    finally:
        os.close(folder)


class SecretStore:
    """Reads secrets by name from a folder, and generates those that are missing."""

    def __init__(self, folder: Path, world: World) -> None:
        self.folder = folder
        self._world = world

    def get(self, name: str) -> str:
        path = self.folder / name
        if not path.exists():
            create_private_file(path, self._world.random_bytes(_SECRET_BYTES).hex().encode())
        secret = read_text(path).strip()
        if len(secret) < _SECRET_BYTES or not (secret.isascii() and secret.isprintable()):
            raise SettingsError(f"{path} must hold at least {_SECRET_BYTES} ASCII characters")
        if mistake := mistaken_for_secret(secret):
            raise SettingsError(f"{path} holds {mistake}, not a secret. Put random text in it.")
        return secret

    @property
    def stack_credential(self) -> str:
        return self.get(STACK_CREDENTIAL)
