"""Settings that come from files, by `…_FILE`."""

import pytest

from dashboard.core.errors import BadInput
from dashboard.settings import load, load_client

KEY = "a key that is long enough"


@pytest.fixture
def file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path / "mounted"


@pytest.mark.parametrize("form", ["{}", "{}\n", "{}\r\n", "\ufeff{}\r\n\r\n"])
def test_a_file_gives_the_same_setting_as_its_variable(file, form):
    ari = {"ARI_BASE_URL": "https://ari.example.com"}
    for name, value in {
        "HOOKWATCH_SECRET_KEY": KEY,
        "HOOKWATCH_DATABASE_URL": "postgresql://hookwatch:p%40ss@db/hookwatch",
        "HOOKWATCH_ALERT_URLS": "json://a.example.com\njson://b.example.com",
        "ARI_SUBSCRIPTION_KEY": "subscription",
    }.items():
        file.write_bytes(form.format(value).encode())
        others = ari | {"HOOKWATCH_SECRET_KEY": KEY, "ARI_SUBSCRIPTION_KEY": "other", name: ""}

        assert load(others | {f"{name}_FILE": str(file)}) == load(others | {name: value})


@pytest.mark.parametrize(
    ("content", "why"),
    [
        (None, "cannot be read: No such file"),
        (b" \r\n", "an empty file"),
        (KEY.encode("utf-16"), "saved as UTF-8"),
        (KEY.encode("utf-16-le"), "the value alone"),
        (f"# The key\n{KEY}".encode(), "on one line"),
        (b"x" * 70_000, "more than 65,536"),
    ],
    ids=range(6),
)
def test_a_bad_file_is_refused_by_name_and_never_quoted(file, content, why):
    if content:
        file.write_bytes(content)

    with pytest.raises(BadInput, match=f"^HOOKWATCH_SECRET_KEY_FILE .*{why}") as refusal:
        load({"HOOKWATCH_SECRET_KEY_FILE": str(file)})

    assert KEY not in str(refusal.value)
    assert file.name not in str(refusal.value)


def test_both_forms_are_refused_together_but_the_environment_wins_over_env(file):
    file.write_text(KEY)
    with pytest.raises(BadInput, match="are both set"):
        load({"HOOKWATCH_SECRET_KEY": KEY, "HOOKWATCH_SECRET_KEY_FILE": str(file)})

    file.with_name(".env").write_text("HOOKWATCH_SECRET_KEY=the one that loses out")
    assert load({"HOOKWATCH_SECRET_KEY_FILE": str(file)}).secret_key.get_secret_value() == KEY


def test_only_the_files_that_a_command_needs_are_opened(file):
    file.write_text("whsec_1\n")
    file.with_name(".env").write_text(f"WEBHOOK_SECRET_FILE={file}\nISHTARAN_PASSWORD_FILE=elsewhere")

    assert load_client({}).webhook_secret.get_secret_value() == "whsec_1"
