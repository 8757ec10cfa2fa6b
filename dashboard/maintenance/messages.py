"""What maintenance stores for people to read."""

from dashboard.core.i18n import _
from dashboard.core.messages import message


@message("maintenance.restored")
def restored() -> str:
    return _(
        "The database was restored from a backup. Nothing is sent to a provider until a full sync has finished."
    )


@message("maintenance.secret_in_doubt")
def secret_in_doubt() -> str:
    return _("The database was restored from a backup. The secret may have been replaced since.")


@message("maintenance.secret_lost")
def secret_lost() -> str:
    return _("The secret was lost with Hookwatch’s key.")


@message("maintenance.password_lost")
def password_lost() -> str:
    return _("The password was lost with Hookwatch’s key. Enter it again.")


@message("maintenance.secrets_forgotten")
def secrets_forgotten() -> str:
    return _("Every secret that needed the lost key was forgotten.")


@message("maintenance.moved")
def moved() -> str:
    return _("From SQLite to PostgreSQL")
