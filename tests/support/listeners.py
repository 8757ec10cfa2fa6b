"""A real HTTP listener and a real SMTP server on loopback, for channels to send to."""

import asyncio
import email
import email.policy
import json
import threading
import time
from collections import defaultdict
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from aiosmtpd.smtp import SMTP

TOKEN = "s3cr3t-t0ken"


class Listener:
    """Answers with `status`, once `release` is set. It keeps the notices that it accepted."""

    def __init__(self):
        self.status = 200
        self.reply = b""
        self.delay = 0
        self.refuses = lambda notice: False
        self.paths = []
        self.notices = []
        self.release = threading.Event()
        self.release.set()
        self.server = ThreadingHTTPServer(("127.0.0.1", 0), self._handler())
        self.host = f"127.0.0.1:{self.server.server_port}"
        self.url = f"json://{self.host}/{TOKEN}"

    def __enter__(self):
        threading.Thread(target=self.server.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *_):
        self.release.set()
        self.server.shutdown()
        self.server.server_close()

    @property
    def titles(self):
        return [notice["title"] for notice in self.notices]

    def take(self, request, body):
        """Returns the status to answer with."""
        if body and self.status == 200:
            if self.refuses(notice := json.loads(body)):
                return 400
            self.notices.append(notice)
        return self.status

    def _handler(listener):
        class Handler(BaseHTTPRequestHandler):
            def answer(self):
                body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
                listener.paths.append(self.path)
                listener.release.wait()
                status = listener.take(self, body)
                time.sleep(listener.delay)
                self.send_response(status)
                self.send_header("Location", "/moved")
                self.send_header("Content-Length", str(len(listener.reply)))
                self.end_headers()
                self.wfile.write(listener.reply)

            do_GET = do_POST = answer

            def log_message(self, *_):
                pass

        return Handler


class Mailbox:
    def __init__(self):
        self.messages = []
        self.subjects = defaultdict(list)
        self.refuses = {}
        """By address: the server's answer."""
        self.loop = asyncio.new_event_loop()
        self.thread = threading.Thread(target=self.loop.run_forever, daemon=True)

    def __enter__(self):
        self.thread.start()  # First, since Playwright may be running a loop of its own in this thread.
        serving = self.loop.create_server(lambda: SMTP(self, hostname="localhost"), "127.0.0.1", 0)
        self.server = asyncio.run_coroutine_threadsafe(serving, self.loop).result()
        port = self.server.sockets[0].getsockname()[1]
        self.url = f"mailto://127.0.0.1:{port}?from=hookwatch@example.com&to=oncall@example.com"
        return self

    def __exit__(self, *_):
        self.loop.call_soon_threadsafe(self.loop.stop)
        self.thread.join()
        self.server.close()
        self.loop.close()

    async def handle_RCPT(self, server, session, envelope, address, options):
        if address not in self.refuses:
            envelope.rcpt_tos.append(address)
        return self.refuses.get(address, "250 OK")

    async def handle_DATA(self, server, session, envelope):
        self.messages.append(
            message := email.message_from_bytes(envelope.content, policy=email.policy.default)
        )
        for address in envelope.rcpt_tos:
            self.subjects[address].append(message["Subject"])
        return "250 OK"
