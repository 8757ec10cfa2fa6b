"""Forwards each new event once, and waits while Hookwatch or the app is down."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NoReturn

import click

from dashboard.core import clock
from dashboard.core.errors import NotFound, UserError
from dashboard.core.text import one_line
from dashboard.entrypoints.api.event_shapes import FeedItem, FeedQuery
from dashboard.entrypoints.cli.replay.bookmark import Bookmark, BookmarkFile, bookmark_file
from dashboard.entrypoints.cli.replay.receiver import LocalReceiver, ReceiverDown
from dashboard.entrypoints.cli.replay.sources import EventSource, SourceDown

POLL_SECONDS = 1.0
PAGE_SIZE = 500
STARTING = (502, 503)
"""What a development proxy answers while the app behind it restarts."""


class Follower:
    def __init__(
        self, source: EventSource, receiver: LocalReceiver, connection: str, file: BookmarkFile, at: Bookmark
    ) -> None:
        self._source, self._receiver, self._connection = source, receiver, connection
        self._file, self._bookmark = file, at
        self._trouble: str | None = None

    def run(self) -> NoReturn:
        while True:
            self.catch_up()
            time.sleep(POLL_SECONDS)

    def catch_up(self) -> None:
        """Send what has arrived. If either side is down, say so once, and leave the rest for the next call."""
        try:
            self._send_new_events()
        except (SourceDown, ReceiverDown) as down:
            if str(down) != self._trouble:
                _note(f"{down} Waiting. New events will be sent when it is back.")
            self._trouble = str(down)
        else:
            self._trouble = None

    def _send_new_events(self) -> None:
        query = FeedQuery(connection=self._connection, since=self._bookmark.since, limit=PAGE_SIZE)
        page = self._source.feed(query)
        resume_from = page.resume_from
        while True:
            for item in page.items:
                if item.key not in self._bookmark.sent:
                    self._forward(item)
            # It is saved with the next event. Until then, the older bookmark leads to the same place.
            self._bookmark.move_to(min(resume_from, page.items[-1].received_at) if page.next else resume_from)
            if not page.next:
                return
            page = self._source.feed(query.model_copy(update={"cursor": page.next}))

    def _forward(self, item: FeedItem) -> None:
        try:
            event = self._source.event(item.id, self._connection)
        except NotFound as refusal:
            _note(f"{item.id} was not sent. {refusal}")
            self._save(item, sent=True)
            return
        self._save(item, sent=True, awaited=True)
        try:
            reply = self._receiver.send(event)
            if reply.status in STARTING:
                raise ReceiverDown(f"Your app answers {reply.status} to {event.id}.")
            click.echo(reply.describe(event))
            if reply.doubts_signature:
                raise UserError("Your app refused the signature. Check WEBHOOK_SECRET, and run this again.")
        except UserError:
            self._save(item, sent=False)
            raise
        self._save(item, sent=True)
        if not reply.accepted:
            _note(f"To send it again, run `hookwatch replay {event.id}` with the same --to.")

    def _save(self, item: FeedItem, *, sent: bool, awaited: bool = False) -> None:
        if sent:
            self._bookmark.sent[item.key] = item.received_at
        else:
            del self._bookmark.sent[item.key]
        self._bookmark.sending = item.id if awaited else None
        self._file.write(self._bookmark)


@contextmanager
def following(
    source: EventSource, receiver: LocalReceiver, connection: str | None, *, from_now: bool
) -> Iterator[Follower]:
    """Goes on from where the last run with this source, connection and receiver stopped."""
    start = source.feed(FeedQuery(connection=connection or ""))
    with bookmark_file(source.name, start.connection, receiver.url) as file:
        if bookmark := None if from_now else file.read():
            _note(
                f"Going on from {clock.rfc3339(bookmark.since.replace(microsecond=0))}. --from-now skips ahead."
            )
            if bookmark.sending:
                _note(f"The last run stopped while it sent {bookmark.sending}. That event is not sent again.")
            bookmark.sending = None
        file.write(bookmark := bookmark or Bookmark(since=start.resume_from))
        _note(f"Forwarding the new events of {start.connection}. Stop with Ctrl-C.")
        yield Follower(source, receiver, start.connection, file, bookmark)


def _note(text: str) -> None:
    click.echo(one_line(text), err=True)
