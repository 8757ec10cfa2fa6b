"""The words for the keys and names that the audit log stores. A new action needs a line here."""

from dashboard.audit.models import COMMAND_LINE, OUTSIDE, SET_UP_LINK, SETTINGS, UNKNOWN_USER
from dashboard.core.i18n import lazy_gettext

# An action may have failed, so its words never say that it was done. That is for its outcome to say.
ACTIONS = {
    "alert.acknowledge": lazy_gettext("Acknowledge an alert"),
    "alert.mute": lazy_gettext("Mute an alert"),
    "alert.unmute": lazy_gettext("Unmute an alert"),
    "alert_rule.change": lazy_gettext("Change an alert rule"),
    "call.override": lazy_gettext("Allow an unconfirmed call again"),
    "capture.turn_off": lazy_gettext("Turn capture off"),
    "capture.turn_on": lazy_gettext("Turn capture on"),
    "channel.add": lazy_gettext("Add a channel"),
    "channel.change": lazy_gettext("Change a channel"),
    "channel.remove": lazy_gettext("Remove a channel"),
    "channel.test": lazy_gettext("Test a channel"),
    "connection.add": lazy_gettext("Add a connection"),
    "connection.archive": lazy_gettext("Archive a connection"),
    "connection.change": lazy_gettext("Change a connection"),
    "connection.change_password": lazy_gettext("Change a connection’s password"),
    "connection.change_user": lazy_gettext("Change a connection’s user"),
    "connection.confirm_account": lazy_gettext("Confirm a connection’s account"),
    "connection.reconnect": lazy_gettext("Reconnect a connection"),
    "connection.settle": lazy_gettext("Allow changes after a restore"),
    "connection.sign_in": lazy_gettext("Sign in to the provider"),
    "connection.try_again": lazy_gettext("Try a connection again"),
    "database.move": lazy_gettext("Move the database"),
    "database.restore": lazy_gettext("Restore the database"),
    "dead_letter.dismiss": lazy_gettext("Dismiss a dead letter"),
    "dead_letter.undo_dismiss": lazy_gettext("Undo a dead letter’s dismissal"),
    "delivery.dismiss": lazy_gettext("Dismiss a delivery"),
    "delivery.redeliver": lazy_gettext("Redeliver"),
    "delivery.undo_dismiss": lazy_gettext("Undo a delivery’s dismissal"),
    "endpoint.change_details": lazy_gettext("Change an endpoint’s details"),
    "endpoint.change_status": lazy_gettext("Change an endpoint’s status"),
    "endpoint.confirm_change": lazy_gettext("Confirm a change made outside Hookwatch"),
    "endpoint.deactivate": lazy_gettext("Deactivate an endpoint"),
    "endpoint.reactivate": lazy_gettext("Reactivate an endpoint"),
    "endpoint.register": lazy_gettext("Register an endpoint"),
    "endpoint.suspend": lazy_gettext("Suspend an endpoint"),
    "event.replay": lazy_gettext("Replay an event"),
    "heartbeat.remove": lazy_gettext("Remove the heartbeat"),
    "heartbeat.set": lazy_gettext("Set the heartbeat"),
    "job.accept_uncertain": lazy_gettext("Replay uncertain events"),
    "incident.add_note": lazy_gettext("Add a note to an incident"),
    "incident.dismiss": lazy_gettext("Dismiss an incident’s cancelled deliveries"),
    "incident.undo_dismiss": lazy_gettext("Undo the dismissal of cancelled deliveries"),
    "job.cancel": lazy_gettext("Cancel a job"),
    "job.finish": lazy_gettext("Finish a job"),
    "job.override": lazy_gettext("Send held-back dead letters"),
    "job.pause": lazy_gettext("Pause a job"),
    "job.resume": lazy_gettext("Resume a job"),
    "job.start": lazy_gettext("Start a job"),
    "key.change": lazy_gettext("Change the secret key"),
    "key.reset": lazy_gettext("Reset the secret key"),
    "report.set_target": lazy_gettext("Set the reports’ target"),
    "rotation.begin": lazy_gettext("Begin a rotation"),
    "rotation.clear_doubt": lazy_gettext("End a rotation’s warning"),
    "rotation.close": lazy_gettext("Close a rotation"),
    "secret.confirm_stored": lazy_gettext("Confirm that a secret is stored"),
    "secret.rotate": lazy_gettext("Rotate a secret"),
    "secret.view": lazy_gettext("View a secret"),
    "secret.wipe": lazy_gettext("Delete the copy of a secret"),
    "suspension.reconcile": lazy_gettext("Mark a suspension as reconciled"),
    "suspension.reopen": lazy_gettext("Reopen a suspension"),
    "sync.accept_missing": lazy_gettext("Accept missing deliveries"),
    "token.create": lazy_gettext("Create an API token"),
    "token.keep": lazy_gettext("Keep an API token"),
    "token.revoke": lazy_gettext("Revoke an API token"),
    "user.add": lazy_gettext("Add a user"),
    "user.change_password": lazy_gettext("Change a password"),
    "user.change_role": lazy_gettext("Change a role"),
    "user.keep": lazy_gettext("Keep a user"),
    "user.remove": lazy_gettext("Remove a user"),
    "user.reset_password": lazy_gettext("Reset a password"),
    "user.sign_in": lazy_gettext("Sign in"),
    "user.sign_out": lazy_gettext("Sign out"),
}
ACTORS = {
    OUTSIDE: lazy_gettext("outside Hookwatch"),
    COMMAND_LINE: lazy_gettext("command line"),
    SETTINGS: lazy_gettext("settings"),
    SET_UP_LINK: lazy_gettext("set-up link"),
    UNKNOWN_USER: lazy_gettext("unknown user"),
}


def action_label(action: str) -> str:
    return str(ACTIONS.get(action, action))


def actor_label(actor: str) -> str:
    """A person's or a token's name is shown as it is."""
    return str(ACTORS.get(actor, actor))
