"""A refused form says which field is wrong, and comes back filled in, but for its secrets."""

import pytest
from flask import render_template_string, request
from wtforms import PasswordField, StringField
from wtforms.validators import Length

from dashboard.accounts.models import Role
from dashboard.core.errors import Stale
from dashboard.entrypoints.web import forms
from dashboard.entrypoints.web.access import requires

pytestmark = pytest.mark.new_app

PAGE = """<main>{{ ui.error(refusal) }}<form>{{ ui.csrf() }}{{ ui.seen({"at": at}, form.seen) }}
{% for field in form %}{{ ui.form_field(field) }}{% endfor %}<button>Save</button></form>
<p id="typed">{{ typed.to_dict() }}</p><p id="other">{{ other.name.data }}</p></main>"""


class KeyForm(forms.Form):
    name = StringField("Name", [Length(max=5, message="That is too long.")])
    api_key = PasswordField("Key")


class OtherForm(KeyForm):
    pass


@pytest.fixture
def page(app, request):
    draws = iter(range(9))

    @app.route("/key", methods=["GET", "POST"])
    @requires(Role.VIEWER)
    def key():
        return draw_or_refuse(next(draws))

    return request.getfixturevalue("viewer").get("/key")


def draw_or_refuse(at):
    if request.method == "POST":
        forms.read(KeyForm)
        raise Stale("It has changed.")
    form, other = (forms.for_page(kind, name="saved") for kind in (KeyForm, OtherForm))
    return render_template_string(PAGE, form=form, other=other, at=at)


def value(page, name):
    return page.soup.select_one(f"[name={name}]")["value"]


def test_only_the_refused_form_is_filled_in_again_and_never_with_a_secret(page):
    refused = page.press("Save", name="much too long", api_key="hunter2")

    assert refused.refusal == "Name: That is too long."
    assert (value(refused, "name"), value(refused, "seen")) == ("much too long", value(page, "seen"))
    assert refused.texts("#other") == ["saved"]
    assert "hunter2" not in refused.html


def test_a_stale_form_is_drawn_afresh(page):
    refused = page.press("Save", name="new")

    assert value(refused, "name") == "saved"
    assert value(refused, "seen") != value(page, "seen")
