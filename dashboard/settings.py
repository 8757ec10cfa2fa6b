"""The settings, from the environment or a `.env` file, as one typed object."""

import difflib
import io
import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, Self, TypeVar, cast
from urllib.parse import urlsplit

import platformdirs
import sqlalchemy as sa
from dotenv.parser import parse_stream
from flask import current_app
from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    SecretStr,
    ValidationError,
    model_validator,
)

from dashboard.core import languages, setting_files
from dashboard.core.address_guard import read_hosts
from dashboard.core.addresses import provider_address, root_address
from dashboard.core.errors import BadInput
from dashboard.providers.profile import CredentialPart
from dashboard.providers.protocol import Provider
from dashboard.providers.registry import PROVIDERS
from dashboard.providers.values import Credentials

M = TypeVar("M", bound=BaseModel)

SHORTEST_KEY = 16
LONGEST_COMMAND_SECONDS = 600
WEBHOOK_SECRET = "WEBHOOK_SECRET"
"""The name is the app's, so a near miss is not ours to refuse."""
_ALERT_URLS = "HOOKWATCH_ALERT_URLS"
"""The one setting that may take several lines."""
_DATABASE_LOGIN = ("PGPASSWORD", "PGPASSFILE", "POSTGRES_PASSWORD")
_OPTION = re.compile(r"[?&](?!password=)[a-z_]+=[^&]*")


def _postgresql(text: str) -> str:
    scheme, separator, rest = text.partition("://")
    if parts := re.fullmatch(r"([^?]*@[^@/?]*/[^@?]*)(\?.*)", rest):  # An option may hold an @ of its own.
        rest = parts[1] + _OPTION.sub(lambda option: option[0].replace("@", "%40"), parts[2])
    # The rest of the password would be taken for the host, which errors name.
    if re.search(r":.*@.*@|[?&]password=[^&]*@", rest, re.DOTALL):
        raise ValueError("has an unescaped @. In a password, write @ as %40")
    try:
        if separator and scheme.lower() in ("postgres", "postgresql", "postgresql+psycopg"):
            return sa.make_url(f"postgresql+psycopg://{rest}").render_as_string(hide_password=False)
    except (ValueError, sa.exc.ArgumentError):
        pass
    raise ValueError("must look like postgresql://user:password@host/database")


def _public_address(text: str) -> str:
    address = root_address(text)
    if not re.fullmatch(r"(/[\w.~-]+)*", urlsplit(address).path):
        raise ValueError("may have only letters, digits and - _ . ~ between the slashes of its path")
    return address


def _token(text: str) -> str:
    if not re.fullmatch(r"[!-~]+", text):
        raise ValueError("must be the token alone, with no space in it")
    return text


def _scopes(text: str) -> str:
    return " ".join(dict.fromkeys(["openid", *text.replace(",", " ").split()]))


def _variable(field: str) -> str:
    return f"HOOKWATCH_{field.upper()}"


def _credentials(provider: type[Provider], values: Mapping[str, str]) -> Credentials | None:
    """From the provider's own variables, or None if none of them is set."""
    names = provider.profile.variables
    given = {part: _read_part(provider, part, values[name]) for part, name in names.items() if name in values}
    if not given:
        return None
    if missing := [name for part, name in names.items() if part not in given]:
        raise ValueError(f"Missing {', '.join(missing)}: a connection needs all of its settings")
    return Credentials(
        given["base_url"], given.get("account", ""), given.get("username", ""), given["password"]
    )


def _language(text: str) -> str:
    if tag := languages.best([text]):
        return tag
    raise ValueError("must be en, es or pt, with or without a country, as in es-MX")


def _read_part(provider: type[Provider], part: CredentialPart, text: str) -> str:
    name = provider.profile.variables[part]
    if part == "account":
        return provider.read_account(text, name)
    try:
        return provider_address(text) if part == "base_url" else text
    except ValueError as error:
        raise ValueError(f"{name} {error}") from None


class Settings(BaseModel):
    model_config = ConfigDict(alias_generator=_variable, populate_by_name=True, frozen=True)

    data_dir: Annotated[Path, AfterValidator(lambda path: path.expanduser().absolute())] = Field(
        default_factory=lambda: platformdirs.user_data_path("hookwatch")
    )
    database_url: Annotated[str, AfterValidator(_postgresql)] | None = Field(default=None, repr=False)
    secret_key: Annotated[SecretStr, Field(min_length=SHORTEST_KEY)] | None = None
    public_url: Annotated[str, AfterValidator(_public_address)] | None = None
    capture_url: Annotated[str, AfterValidator(root_address)] | None = None
    requests_per_second: float = Field(default=20, gt=0, allow_inf_nan=False)
    sync_seconds: float = Field(default=10, ge=1, le=86_400)
    download_gb_per_day: float = Field(default=5, gt=0, allow_inf_nan=False)
    payload_days: int = Field(default=30, ge=1, le=3650)
    replay_hosts: Annotated[str, AfterValidator(read_hosts)] = ""
    replay_hosts_only: bool = False
    alert_urls: SecretStr | None = None
    alert_language: Annotated[str, AfterValidator(_language)] | None = None
    oidc_issuer: Annotated[str, AfterValidator(provider_address)] | None = None
    oidc_client_id: str | None = None
    oidc_client_secret: SecretStr | None = None
    oidc_roles: str = ""
    """`accounts.sso` reads it, since it knows the roles."""
    oidc_groups_claim: str = "groups"
    oidc_scopes: Annotated[str, AfterValidator(_scopes)] | None = None
    password_sign_in: bool = True
    secret_command: str | None = Field(default=None, repr=False)
    secret_check_command: str | None = Field(default=None, repr=False)
    secret_command_seconds: int = Field(default=30, ge=1, le=LONGEST_COMMAND_SECONDS)
    trusted_proxies: int = Field(default=0, ge=0, le=10)
    log_format: Annotated[Literal["text", "json"], BeforeValidator(str.lower)] = "text"
    connections: dict[str, Credentials] = {}
    """By provider. Each is gathered from the variables that its provider's profile names."""

    @model_validator(mode="before")
    @classmethod
    def _gather_connections(cls, values: dict[str, Any]) -> dict[str, Any]:
        given = {name.upper(): value for name, value in values.items() if value is not None}
        found = {name: _credentials(provider, given) for name, provider in PROVIDERS.items()}
        return {"connections": {name: each for name, each in found.items() if each}, **values}

    @model_validator(mode="after")
    def _complete(self) -> Self:
        if self.database_url and not self.secret_key:
            raise ValueError("HOOKWATCH_SECRET_KEY is missing: it is required with HOOKWATCH_DATABASE_URL")
        sign_on = self.oidc_issuer or self.oidc_client_id or self.oidc_client_secret or self.oidc_roles
        for field in ("oidc_issuer", "oidc_client_id"):
            if (sign_on or not self.password_sign_in) and not getattr(self, field):
                need = "single sign-on needs it" if sign_on else "without passwords, nobody could sign in"
                raise ValueError(f"{_variable(field)} is missing: {need}")
        return self


class ClientSettings(BaseModel):
    """What `hookwatch replay` reads. It stands apart, since a laptop's `.env` is often the app's own."""

    model_config = ConfigDict(alias_generator=_variable, frozen=True)

    url: Annotated[str, AfterValidator(provider_address)] | None = None
    token: Annotated[SecretStr, BeforeValidator(_token)] | None = None
    webhook_secret: SecretStr | None = Field(default=None, alias=WEBHOOK_SECRET)


def variables() -> list[str]:
    """The names of all the settings: Hookwatch's own, then each provider's."""
    fields = [*Settings.model_fields, *ClientSettings.model_fields]
    own = [_variable(field) for field in fields if field not in ("connections", "webhook_secret")]
    return own + [name for provider in PROVIDERS.values() for name in provider.profile.variables.values()]


def is_private(variable: str) -> bool:
    """Whether a variable is a setting or the database's login, which no command of the user's may inherit."""
    name = variable.strip().upper().removesuffix(setting_files.SUFFIX)
    return name.startswith("HOOKWATCH_") or name in (*variables(), WEBHOOK_SECRET, *_DATABASE_LOGIN)


def no_connection_advice() -> str:
    names = " or ".join(provider.profile.variables["base_url"] for provider in PROVIDERS.values())
    return f"There is no connection. Set {names} and the settings that go with it, or add one in the browser."


def current() -> Settings:
    return cast(Settings, current_app.extensions["settings"])


def load(environment: Mapping[str, str] = os.environ, env_file: Path = Path(".env")) -> Settings:
    """The environment wins over the file. A blank value counts as not set."""
    return _validate(Settings, _gather(environment, env_file, set(variables()) - _names(ClientSettings)))


def load_without_connections(
    environment: Mapping[str, str] = os.environ, env_file: Path = Path(".env")
) -> Settings:
    """For a command that is run in an app's folder, whose provider settings must not replace a connection."""
    return _validate(Settings, _gather(environment, env_file, _names(Settings)))


def load_client(environment: Mapping[str, str] = os.environ, env_file: Path = Path(".env")) -> ClientSettings:
    return _validate(ClientSettings, _gather(environment, env_file, _names(ClientSettings)))


def _names(model: type[BaseModel]) -> set[str]:
    return {field.alias or name for name, field in model.model_fields.items()}


def _spellings() -> list[str]:
    return [name + suffix for name in variables() for suffix in ("", setting_files.SUFFIX)]


def _gather(environment: Mapping[str, str], env_file: Path, wanted: set[str]) -> dict[str, str]:
    """Only the files of the wanted settings are opened: the others may be for another machine."""
    sources, values = (_recognise(environment), _recognise(_read(env_file))), {}
    for name in sorted(wanted):
        by_file = name + setting_files.SUFFIX
        given = next((each for each in sources if name in each or by_file in each), {})
        if name in given and by_file in given:
            raise BadInput(f"{name} and {by_file} are both set. Set only one.")
        if by_file in given:
            values[name] = _trim(
                name, setting_files.read(by_file, given[by_file], one_line=name != _ALERT_URLS)
            )
        elif name in given:
            values[name] = given[name]
    return values


def _trim(name: str, value: str) -> str:
    return value.strip("\r\n") if name.endswith("PASSWORD") else value.strip()


def _validate(model: type[M], values: dict[str, str]) -> M:
    try:
        return model.model_validate(values)
    except ValidationError as error:
        raise BadInput(_explain(error.errors()[0])) from None


def _read(env_file: Path) -> dict[str, str]:
    """Uses dotenv's parser alone: its loaders expand `${…}` even inside a quoted password."""
    if not env_file.is_file():
        return {}
    try:
        bindings = list(parse_stream(io.StringIO(env_file.read_text(encoding="utf-8-sig"))))
    except (OSError, UnicodeDecodeError):
        raise BadInput(f"{env_file} cannot be read. It must be readable, and saved as UTF-8.") from None
    for binding in bindings:
        if binding.error or (binding.key and binding.value is None):
            text = binding.original.string
            line = binding.original.line + text[: len(text) - len(text.lstrip())].count("\n")
            raise BadInput(f"{env_file}, line {line}: expected NAME=value, with any quotes closed.")
    values = {binding.key.upper(): binding.value or "" for binding in bindings if binding.key}
    for name, value in values.items():
        if name in _spellings() and name != _ALERT_URLS and any(char < " " for char in value):
            raise BadInput(
                f"{env_file}: {name} holds a line end or an escape such as \\t. Use single quotes."
            )
        if name not in _spellings() and name.startswith("HOOKWATCH_"):
            raise _unknown(name)
    return values


def _unknown(name: str) -> BadInput:
    """A name that it abbreviates is preferred to one that is merely close."""
    in_full = [each for each in _spellings() if re.fullmatch(".*".join(map(re.escape, name)), each)]
    [meant] = difflib.get_close_matches(name, in_full or _spellings(), 1, 0)
    return BadInput(f"{name} is not a setting. Did you mean {meant}?")


def _recognise(values: Mapping[str, str]) -> dict[str, str]:
    """Only a near miss is refused, since Kubernetes sets variables of its own with our prefix."""
    names, known = _spellings(), {}
    for key, value in values.items():
        name = key.strip().upper()
        if name in names or name.removesuffix(setting_files.SUFFIX) == WEBHOOK_SECRET:
            if value.strip():
                known[name] = _trim(name, value)
        elif difflib.get_close_matches(name, names, cutoff=0.93):
            raise _unknown(name)
    return known


def _explain(problem: Mapping[str, Any]) -> str:
    """Names the setting and never quotes its value, which may be a secret."""
    name = problem["loc"][0] if problem["loc"] else ""
    if problem["type"] == "value_error":
        return f"{name} {problem['ctx']['error']}".strip(" .") + "."
    if problem["type"] == "too_short":
        return f"{name} must have at least {problem['ctx']['min_length']} characters."
    return f"{name} {problem['msg'].removeprefix('Input ')}."
