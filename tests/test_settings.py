import pytest
import sqlalchemy as sa

from dashboard.core.errors import BadInput
from dashboard.settings import load, load_client

ORGANIZATION = "3f2504e0-4f89-41d3-9a0c-0305e82c3301"
CLEAN = {
    "ISHTARAN_BASE_URL": "https://api.example.com",
    "ISHTARAN_ORGANIZATION_ID": ORGANIZATION,
    "ISHTARAN_EMAIL": "ops@example.com",
    "ISHTARAN_PASSWORD": "pa$$ ${HOME} #word",
}


@pytest.fixture
def env_file(tmp_path):
    return tmp_path / ".env"


@pytest.mark.parametrize("quote", ["'", '"'])
def test_a_file_saved_on_windows_and_typed_loosely_equals_a_clean_one(env_file, quote):
    lines = [
        "ISHTARAN_BASE_URL = HTTPS://API.example.com:443/ ",
        "# A comment",
        "",
        f"export ishtaran_organization_id={{{ORGANIZATION.upper()}}}",
        "  ISHTARAN_EMAIL=ops@example.com  # The dedicated Member",
        f"ISHTARAN_PASSWORD={quote}{CLEAN['ISHTARAN_PASSWORD']}{quote}",
        "HOOKWATCH_SYNC_SECONDS=",
    ]
    env_file.write_bytes("\r\n".join(lines).encode("utf-8-sig"))

    assert load({}, env_file) == load(CLEAN, env_file.with_name("none"))


def test_a_laptop_reads_its_own_settings_from_the_apps_file(env_file):
    lines = ["ISHTARAN_BASE_URL=https://api.example.com", "WEBHOOK_SECRETS=a,b", "webhook_secret = 'a$b#c'"]
    env_file.write_text("\r\n".join([*lines, "HOOKWATCH_URL=https://Hooks.example.com/hw/"]))

    client = load_client({"HOOKWATCH_TOKEN": " hw_1\n"}, env_file)

    assert client.url == "https://hooks.example.com/hw"
    assert (client.token.get_secret_value(), client.webhook_secret.get_secret_value()) == ("hw_1", "a$b#c")


def test_the_environment_wins_over_the_file(env_file):
    env_file.write_text("HOOKWATCH_SYNC_SECONDS=5\nHOOKWATCH_REQUESTS_PER_SECOND=7")

    settings = load({"HOOKWATCH_SYNC_SECONDS": " 3 "}, env_file)

    assert (settings.sync_seconds, settings.requests_per_second) == (3, 7)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"ISHTARAN_PASSWORD": ""}, "Missing ISHTARAN_PASSWORD"),
        ({"ISHTARAN_BASE_URL": "http://api.example.com"}, "ISHTARAN_BASE_URL must start with https://"),
        ({"ISHTARAN_BASE_URL": "api.example.com"}, "ISHTARAN_BASE_URL must be an address"),
        ({"ISHTARAN_BASE_URL": "https://me:hunter2@api.example.com"}, "ISHTARAN_BASE_URL must not hold"),
        ({"ISHTARAN_ORGANIZATION_ID": "acme"}, "ISHTARAN_ORGANIZATION_ID must be a UUID"),
        ({"HOOKWATCH_SYNC_SECONDS": "0"}, "HOOKWATCH_SYNC_SECONDS should be greater than or equal to 1"),
        ({"HOOKWATCH_REQUESTS_PER_SECOND": "nan"}, "HOOKWATCH_REQUESTS_PER_SECOND should be"),
        ({"HOOKWATCH_SECRET_KEY": "hunter2"}, "HOOKWATCH_SECRET_KEY must have at least 16"),
        ({"HOOKWATCH_DATABASE_URL": "mysql://me:hunter2@db/x"}, "HOOKWATCH_DATABASE_URL must look like"),
        ({"HOOKWATCH_DATABASE_URL": "postgres://me:hunter2@db/x"}, "HOOKWATCH_SECRET_KEY is missing"),
        ({"HOOKWATCH_DATABASE_URL": "postgresql://hw:first@hunter2@db/x"}, "write @ as %40"),
        ({"HOOKWATCH_DATABASE_URL": "postgresql://hw:first@hunter2/more@db/x"}, "write @ as %40"),
        ({"HOOKWATCH_DATABASE_URL": "postgresql://hw@db:5432/x?password=a@hunter2"}, "write @ as %40"),
        ({"HOOKWATCH_PUBLIC_URL": "https://example.com/plantão"}, "HOOKWATCH_PUBLIC_URL may have only"),
        ({"HOOKWATCH_DATABSE_URL": "x"}, "Did you mean HOOKWATCH_DATABASE_URL?"),
    ],
)
def test_a_wrong_setting_is_named_and_not_quoted(env_file, change, message):
    with pytest.raises(BadInput) as raised:
        load(CLEAN | change, env_file)

    assert message in str(raised.value)
    assert "hunter2" not in str(raised.value)


@pytest.mark.parametrize("user", ["hw", "hw@server"])
def test_an_escaped_at_sign_is_part_of_the_password(env_file, user):
    given = {"HOOKWATCH_DATABASE_URL": f"postgres://{user}:a%40b@db:5432/x", "HOOKWATCH_SECRET_KEY": "k" * 16}

    url = sa.make_url(load(given, env_file).database_url)

    assert (url.username, url.password, url.host) == (user, "a@b", "db")


@pytest.mark.parametrize("authority", ["hw:pw@db", "hw@db:5432"])
def test_an_option_may_hold_an_at_sign(env_file, authority):
    address = f"postgresql://{authority}/hw?sslmode=require&application_name=hookwatch@prod"

    settings = load({"HOOKWATCH_DATABASE_URL": address, "HOOKWATCH_SECRET_KEY": "k" * 16}, env_file)

    url = sa.make_url(settings.database_url)
    assert (url.username, url.host, url.query["application_name"]) == ("hw", "db", "hookwatch@prod")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"A=1\n\nISHTARAN_PASSWORD='open\n", "line 3"),
        (b"just-words", "line 1"),
        (rb'HOOKWATCH_DATA_DIR="C:\new"', "Use single quotes"),
        (b"HOOKWATCH_DB_URL=x", "Did you mean HOOKWATCH_DATABASE_URL"),
        ("A=1".encode("utf-16"), "saved as UTF-8"),
    ],
)
def test_a_file_that_cannot_be_read_says_where(env_file, content, message):
    env_file.write_bytes(content)

    with pytest.raises(BadInput, match=message):
        load({}, env_file)
