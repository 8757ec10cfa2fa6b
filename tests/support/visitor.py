"""Uses the pages as a person would, without a browser: reads their text, and sends their own forms."""

from contextvars import Context
from functools import cached_property

from bs4 import BeautifulSoup
from werkzeug.datastructures import MultiDict

from dashboard.accounts import actions, tokens
from dashboard.accounts.models import Role
from dashboard.core.database import db

PASSWORD = "correct horse battery"


def words(element):
    return " ".join(element.get_text().split())


class Page:
    def __init__(self, visitor, response):
        self.visitor = visitor
        self.response = response
        self.status = response.status_code
        self.url = response.request.full_path.rstrip("?")
        self.html = response.text

    @cached_property
    def soup(self):
        return BeautifulSoup(self.html, "html.parser")

    @property
    def main(self):
        return self.soup.main or self.soup

    @cached_property
    def text(self):
        return words(self.main)

    def texts(self, selector):
        return [words(element) for element in self.soup.select(selector)]

    @property
    def refusal(self):
        """Why the form that led here was refused."""
        return next(filter(None, self.texts("main [role=alert]")), None)

    @property
    def buttons(self):
        return [words(button) for button in self.main.select(".button")]

    @property
    def csrf_token(self):
        return self.soup.select_one("[name=csrf_token]")["value"]

    def follow(self, text):
        return self.visitor.get(next(link for link in self.main.select("a") if words(link) == text)["href"])

    def press(self, label, beside=None, **typed):
        """Sends the form of the first button with that label, or of that in the row which holds `beside`.

        A field typed as None is left out.
        """
        within = next(row for row in self.soup.select("tr") if beside in words(row)) if beside else self.soup
        button = next((each for each in within.select("button") if words(each) == label), None)
        assert button, f"no button “{label}” among {self.buttons}"
        form = self.soup.find(id=button["form"]) if button.has_attr("form") else button.find_parent("form")
        fields = MultiDict(
            (field["name"], field.get("value", "on" if field.has_attr("checked") else ""))
            for field in [*form.select("input[name]"), *([button] if button.has_attr("name") else [])]
            if field.get("type") not in ("checkbox", "radio") or field.has_attr("checked")
        )
        for name, value in typed.items():
            fields.setlist(name, value if isinstance(value, list) else [] if value is None else [value])
        return self.visitor.request("POST", form.get("action", self.url), data=fields, referrer=self.url)


class Visitor:
    def __init__(self, app):
        self.app = app
        self.client = app.test_client()

    @classmethod
    def signed_in(cls, app, role, email=None):
        email = email or f"{role}@example.com"
        actions.add_user(email, Role(role), PASSWORD, "test")
        visitor = cls(app)
        token = visitor.get("/login").csrf_token
        form = {"email": email, "password": PASSWORD, "csrf_token": token}
        assert visitor.send("POST", "/login", data=form).location == "/"
        return visitor

    def sign_in(self, email, password=PASSWORD):
        return self.get("/login").press("Sign in", email=email, password=password)

    def send(self, method, url, **options):
        """The raw response. The request runs outside the test's app context, as it would in a server."""
        db.session.commit()
        return Context().run(self.client.open, url, method=method, buffered=True, **options)

    def request(self, method, url, referrer=None, headers=(), **options):
        headers = {**dict(headers), **({"Referer": f"http://localhost{referrer}"} if referrer else {})}
        return Page(self, self.send(method, url, headers=headers, follow_redirects=True, **options))

    def get(self, url, **options):
        return self.request("GET", url, **options)

    def refresh(self, url):
        """What the page's live region is sent."""
        return self.get(url, headers={"HX-Request": "true"})

    def post(self, url, **fields):
        """Posts with a valid CSRF token, whether or not any page offers that form."""
        return self.request("POST", url, data={"csrf_token": self.get("/account").csrf_token, **fields})


class Script:
    """A program with an API token."""

    def __init__(self, app, role):
        self.token = tokens.create(f"{role} script", Role(role), "test")
        self.visitor = Visitor(app)

    def get(self, url, **options):
        return self.send("GET", url, **options)

    def post(self, url, json=None):
        return self.send("POST", url, json=json)

    def send(self, method, url, **options):
        return self.visitor.send(method, url, headers={"Authorization": f"Bearer {self.token}"}, **options)
