"""Every form that changes something, and how to reach it. `test_forms.py` drives them."""

from collections.abc import Callable
from dataclasses import dataclass, field

from dashboard.accounts import actions, queries, sessions
from dashboard.accounts.sessions import Device
from dashboard.core import clock
from dashboard.core.encryption import seal
from dashboard.core.transactions import transaction
from dashboard.monitoring.alerts import actions as alerts
from dashboard.operations.rotation import rotating
from tests.browser.scenes import Scenes
from tests.support.authenticator import Authenticator
from tests.support.mirror import ACTOR
from tests.support.visitor import PASSWORD

NEW_PASSWORD = "another long password"
TOTP_SECRET = "A" * 32
HERE = Device("127.0.0.1")


@dataclass(frozen=True)
class Form:
    view: str
    scene: str
    """The method of `Scenes` that prepares it."""
    button: str
    audited: str | None
    """The action that it adds to the audit log."""
    steps: dict[str, str | None] = field(default_factory=dict)
    """What to do first, by selector: text to type or choose, or None to click."""
    repeatable: bool = False
    """Each press is meant to act, and none can do harm."""
    one_person: bool = False
    """A colleague is not offered it."""
    meanwhile: Callable[[Scenes], object] = lambda scenes: None
    """Gives the old tabs something new that they could hit by mistake."""
    once_signed_in: Callable[[Scenes], object] = lambda scenes: None
    """Prepares what needs the reader's own account."""


def in_row(label):
    return f"tr:has-text('first@') >> role=button[name='{label}']"


ITS_MENU = {"tr:has-text('first@') summary": None}


def second_user(scenes):
    scenes.user("second@example.com")


def sign_in_elsewhere(scenes):
    sessions.sign_in(ACTOR, PASSWORD, HERE)


def set_up_phone(scenes):
    """Gives the reader's session its new secret, and `{code}` a code of it."""
    [session] = sessions.list_sessions(queries.user_by_email(ACTOR))
    with transaction():
        session.new_totp_secret = seal(TOTP_SECRET)
    scenes.code = Authenticator(TOTP_SECRET).code()


def with_second_factor(*emails):
    @transaction()
    def give(scenes):
        for user in map(queries.user_by_email, emails):
            user.second_factor_since, user.totp_secret, user.totp_step = clock.now(), seal(TOTP_SECRET), 0

    return give


def remove_first(scenes):
    actions.remove_user(queries.user_by_email("first@example.com").id, "test")


REASON = {"main [name=reason]": "Booked by hand"}
ACCEPT = {"[name=accept]": None}

FORMS = [
    Form(
        "auth.account",
        "account",
        "Change the password",
        "user.change_password",
        {"[name=current]": PASSWORD, "[name=password]": NEW_PASSWORD, "[name=again]": NEW_PASSWORD},
        one_person=True,
    ),
    Form(
        "auth.choose_language",
        "account",
        "Save the language",
        None,
        {"[name=language]": "en-GB"},
        repeatable=True,
    ),
    Form("setup.skip", "setup_guide", "Skip this step", "setup.skip"),
    Form("setup.undo_skip", "skipped_step", "Undo", "setup.undo_skip"),
    Form("auth.logout", "overview", "Sign out", "user.sign_out", one_person=True),
    Form(
        "auth.end_sessions",
        "account",
        "End session",
        "user.end_sessions",
        one_person=True,
        once_signed_in=sign_in_elsewhere,
        meanwhile=sign_in_elsewhere,
    ),
    Form(
        "second_factor.index",
        "second_factor",
        "Turn on",
        "user.add_second_factor",
        {"[name=code]": "{code}", "[name=current]": PASSWORD},
        one_person=True,
        once_signed_in=set_up_phone,
    ),
    Form(
        "second_factor.replace_recovery_codes",
        "second_factor",
        "Make new recovery codes",
        "user.replace_recovery_codes",
        {"#for-codes": PASSWORD},
        one_person=True,
        once_signed_in=with_second_factor(ACTOR),
    ),
    Form(
        "second_factor.remove",
        "second_factor",
        "Remove the second factor",
        "user.remove_second_factor",
        {"#for-removal": PASSWORD},
        one_person=True,
        once_signed_in=with_second_factor(ACTOR),
    ),
    Form(
        "users.require_second_factor",
        "user",
        "Require a second factor",
        "second_factor.require",
        once_signed_in=with_second_factor(ACTOR, "colleague@example.com"),
    ),
    Form(
        "users.reset_second_factor",
        "user",
        in_row("Reset second factor"),
        "user.reset_second_factor",
        ITS_MENU,
        once_signed_in=with_second_factor("first@example.com"),
    ),
    Form("users.disable", "user", in_row("Disable"), "user.disable", ITS_MENU),
    Form("users.let_back_in", "user", "Allow again", "user.let_back_in", once_signed_in=remove_first),
    Form("users.index", "user", "Add and show their link", "user.add", {"[name=email]": "new@example.com"}),
    Form(
        "users.change_role",
        "user",
        in_row("Change role"),
        "user.change_role",
        {"tr:has-text('first@') select": "admin"},
        meanwhile=second_user,
    ),
    Form("users.reset", "user_with_password", in_row("Reset password"), "user.reset_password", ITS_MENU),
    Form("users.remove", "user", in_row("Remove"), "user.remove", ITS_MENU, meanwhile=second_user),
    Form("users.api_tokens", "token", "Create token", "token.create", {"[name=name]": "reports"}),
    Form("users.revoke", "token", "Revoke", "token.revoke", meanwhile=Scenes.token),
    Form(
        "connections.new",
        "new_connection",
        "Test and connect",
        "connection.add",
        {"[name=base_url]": "{sim.url}", "[name=password]": "{sim.ari.subscription_key}"},
    ),
    Form("connections.edit", "ari", "Save", "connection.change", {"[name=watch_only]": None}),
    Form("connections.archive", "ari", "Archive ARi", "connection.archive"),
    Form("sync.now", "overview", "Sync now", None, repeatable=True),
    Form("sync.try_again", "refused_password", "Try again", "connection.try_again"),
    Form("sync.accept_missing", "missing_rows", "Accept 2 missing deliveries", "sync.accept_missing", REASON),
    Form(
        "incidents.add_note",
        "incident",
        "Add the note",
        "incident.add_note",
        {"[name=text]": "Disk full"},
        repeatable=True,
    ),
    Form(
        "incidents.dismiss_cancelled",
        "incident",
        "Dismiss 2 cancelled deliveries",
        "incident.dismiss",
        REASON,
    ),
    Form(
        "incidents.undo_dismiss",
        "dismissed_incident",
        "Undo the dismissal of the cancelled deliveries",
        "incident.undo_dismiss",
    ),
    Form("dismissals.dismiss", "unknown_status", "Dismiss this delivery", "delivery.dismiss", REASON),
    Form("dismissals.undo_dismiss", "dismissed_delivery", "Undo the dismissal", "delivery.undo_dismiss"),
    Form("dead_letters.redeliver", "dead_letter", "Redeliver", "delivery.redeliver"),
    Form("dead_letters.redeliver", "unconfirmed", "Send it again", "call.override", ACCEPT),
    Form(
        "dead_letters.dismiss",
        "dead_letter",
        "dialog >> role=button[name='Dismiss']",
        "dead_letter.dismiss",
        {"[data-open=dismiss]": None, "dialog [name=reason]": "Booked by hand"},
        meanwhile=Scenes.dismiss_afresh,
    ),
    Form(
        "dead_letters.undo_dismiss", "dismissed", "Undo", "dead_letter.undo_dismiss", meanwhile=Scenes.dismiss
    ),
    Form("jobs.choose_matching", "dead_letters", "Redeliver 2 dead letters…", None, repeatable=True),
    Form(
        "jobs.choose_ticked",
        "dead_letters",
        "#ticked >> [value=redeliver]",
        None,
        {"[data-tick-all]": None},
        repeatable=True,
    ),
    Form(
        "jobs.paste", "paste", "Preview a redelivery", None, {"[name=ids]": "{dead[0].id}"}, repeatable=True
    ),
    Form("jobs.start", "preview", "Redeliver 2 dead letters", "job.start"),
    Form("jobs.start", "unconfirmed_preview", "Redeliver 1 dead letter", "call.override", ACCEPT),
    Form(
        "jobs.leave_out_timed_out",
        "preview_with_time_out",
        "Leave out 1 that timed out or was cut off",
        None,
        repeatable=True,
    ),
    Form("jobs.start", "dismissal_preview", "Dismiss 2 dead letters", "dead_letter.dismiss", REASON),
    Form("jobs.steer", "running_job", "Pause", "job.pause"),
    Form("jobs.steer", "paused_job", "Resume", "job.resume"),
    Form("jobs.steer", "paused_job", "Cancel the rest", "job.cancel"),
    Form("jobs.steer", "bulk_dismissal", "Undo 2 dismissals", "dead_letter.undo_dismiss"),
    Form("replays.start", "replay_preview", "Replay 1 event", "job.start", {"[name=secret]": "{new.secret}"}),
    Form(
        "replays.again",
        "replay_preview",
        "Preview the replay",
        None,
        {"[name=target]": "{shop.id}"},
        repeatable=True,
    ),
    Form(
        "replays.resume",
        "replay_with_wrong_secret",
        "Try another canary",
        "job.resume",
        {"[name=secret]": "{new.secret}"},
    ),
    Form("replays.choose_events", "missed_event", "Replay…", None, repeatable=True),
    Form("jobs.retry_held", "held_job", "Send 2 dead letters anyway", "job.override", ACCEPT),
    Form(
        "endpoints.register",
        "registration",
        "Register on Ishtaran",
        "endpoint.register",
        {"[name=url]": "https://new.example.com/hooks", "text=Continue": None},
    ),
    Form(
        "endpoints.deactivate",
        "deactivation",
        "Deactivate",
        "endpoint.deactivate",
        {"[name=host]": "shop.example.com"},
    ),
    Form("endpoints.reactivate", "suspension", "Reactivate", "endpoint.reactivate", meanwhile=Scenes.suspend),
    Form(
        "suspensions.reconcile",
        "unreconciled",
        "Mark as reconciled",
        "suspension.reconcile",
        {"[name=note]": "Nothing was missing"},
    ),
    Form("suspensions.reopen", "reconciled", "Reopen", "suspension.reopen"),
    Form("endpoint_moves.begin", "endpoint", "Move", "endpoint_move.begin"),
    Form(
        "endpoint_moves.choose",
        "move_with_a_choice",
        "Move to new.example.com/hooks",
        "endpoint_move.choose",
        {"#registered-already summary": None},
    ),
    Form("endpoint_moves.retire", "move_at_ari", "Retire it", "endpoint.retire"),
    Form(
        "endpoint_moves.close_arrived",
        "moved_from_a_dead_host",
        "Close those that arrived",
        "endpoint_move.close_arrived",
    ),
    Form(
        "endpoint_moves.reopen_arrived",
        "closed_arrivals",
        "Put them back in the backlog",
        "endpoint_move.reopen_arrived",
        {"#reopen summary": None},
    ),
    Form("endpoint_moves.finish", "moved", "Finish the move", "endpoint_move.finish"),
    Form(
        "endpoint_moves.abandon", "move", "Abandon the move", "endpoint_move.abandon", meanwhile=Scenes.move
    ),
    Form("endpoints.begin_rotation", "endpoint", "Rotate secret", "rotation.begin"),
    Form("cutovers.prepare", "checklist", "#reason-leaked", None, repeatable=True),
    Form("cutovers.rotate", "ticked_checklist", "Rotate now", "secret.rotate"),
    Form("cutovers.rotate", "lost_secret", "Rotate again", "secret.rotate"),
    Form(
        "cutovers.confirm_stored",
        "new_secret",
        "I have stored it",
        "secret.confirm_stored",
        one_person=True,
        meanwhile=lambda scenes: rotating.rotate_now(scenes.cutover, ACTOR),
    ),
    Form(
        "cutovers.close", "stored_secret", "Close without evidence", "rotation.close", {"[name=gone]": None}
    ),
    Form("cutovers.run_command", "failed_command", "Run the command again", "secret.run_command"),
    Form("cutovers.take_secret", "failed_command", "Show the secret", "secret.take", one_person=True),
    Form(
        "cutovers.review_log",
        "leak",
        "Check the log",
        "rotation.review_log",
        {"[name=log]": "delivery 3f2504e0-4f89-41d3-9a0c-0305e82c3301"},
        repeatable=True,
    ),
    Form("cutovers.abandon", "checklist", "Not now", "rotation.close", meanwhile=Scenes.checklist),
    Form(
        "cutovers.clear_doubt", "closed_in_doubt", "My logs show that deliveries work", "rotation.clear_doubt"
    ),
    Form(
        "erasures.confirm",
        "erasure",
        "Erase 1 payload",
        "payload.erase",
        {"main [name=id]": "order-2026-0001", "role=button[name='Preview']": None},
    ),
    Form("captures.turn_on", "capture_off", "Turn capture on for Ishtaran", "capture.turn_on"),
    Form("captures.rotate", "capture_on", "Rotate secret", "secret.rotate"),
    Form("captures.turn_off", "capture_on", "Turn off", "capture.turn_off", meanwhile=Scenes.capture_on),
    Form("overview.confirm", "outside_change", "It was intended", "endpoint.confirm_change"),
    Form("alerts.acknowledge", "alert", "Acknowledge", "alert.acknowledge"),
    Form("alerts.mute", "alert", "For 2 hours", "alert.mute", {"summary:text('Mute')": None}),
    Form(
        "alerts.unmute",
        "muted_alert",
        "Unmute",
        "alert.unmute",
        meanwhile=lambda scenes: alerts.mute(scenes.opened, 120, "test"),
    ),
    Form(
        "alert_rules.index", "rules", "Save the rules", "alert_rule.change", {"[name='silent.enabled']": None}
    ),
    Form(
        "alert_rules.thresholds",
        "thresholds",
        "Save the thresholds",
        "alert_rule.change",
        {"[name='failing.events']": "5"},
    ),
    Form(
        "reports.target",
        "report_target",
        "Save the target",
        "report.set_target",
        {"[name=first_time]": "99.9"},
    ),
    Form(
        "endpoint_details.edit",
        "endpoint_details",
        "Save",
        "endpoint.change_details",
        {"main [name=name]": "Shop"},
    ),
    Form("alert_rules.reset", "rules", "Restore the defaults", "alert_rule.change"),
    Form(
        "alert_channels.new",
        "new_channel",
        "Add the channel",
        "channel.add",
        {"[name=url]": "{listener.url}"},
    ),
    Form("alert_channels.edit", "channel", "Save", "channel.change", {"[name=severity]": "critical"}),
    Form("alert_channels.remove", "channel", "Remove On call", "channel.remove", meanwhile=Scenes.channel),
    Form("alert_channels.test", "channels", "Send a test", "channel.test", repeatable=True),
    Form(
        "alert_channels.set_heartbeat",
        "channels",
        "Save the heartbeat",
        "heartbeat.set",
        {"[name=url]": "http://{listener.host}/new"},
    ),
    Form(
        "alert_channels.remove_heartbeat",
        "channels",
        "Remove the heartbeat",
        "heartbeat.remove",
        meanwhile=Scenes.set_heartbeat,
    ),
]

SIGNED_OUT = ("auth.login", "auth.welcome", "second_factor.at_sign_in")
"""They have tests of their own, since the table's tabs are signed in."""
CHANGES_NOTHING = ("doctor.index", "erasures.index")
