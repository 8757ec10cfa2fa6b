"""A key that is still in the data folder is never taken for lost."""

import pytest
from pydantic import SecretStr

from dashboard.core.encryption import WrongKey
from dashboard.maintenance import keys, storage

pytestmark = pytest.mark.engines("sqlite")

STRAY_KEY = "the key of another Hookwatch"


@pytest.mark.parametrize("command", [keys.reset, keys.change_file])
@pytest.mark.parametrize("name", ["secret.key.next", "secret.key.replaced-20260910T120000Z"])
def test_the_file_that_holds_it_is_named(start_app, settings, command, name):
    current = settings.data_dir / "secret.key"
    kept = current.rename(settings.data_dir / name)
    current.write_text(STRAY_KEY)

    with pytest.raises(WrongKey, match=f"{name}. Copy it to secret.key"):
        command(settings)

    current.write_text(kept.read_text())
    start_app(settings)


def test_a_stray_setting_does_not_cost_the_secrets(start_app, settings):
    storage.close(start_app(settings))

    with pytest.raises(WrongKey, match="Set HOOKWATCH_SECRET_KEY to it"):
        keys.reset(settings.model_copy(update={"secret_key": SecretStr(STRAY_KEY)}))

    start_app(settings)
