"""The manual stays true: its commands run, its tables equal the code, and its links lead somewhere."""

import json
import re
import shlex

import click
import pytest

from dashboard.core import catalogs
from dashboard.entrypoints.cli import COMMANDS, load
from dashboard.entrypoints.web import menus
from dashboard.maintenance import storage
from dashboard.settings import variables
from tests.support.databases import KEY
from tests.support.manual import DOCS, ROOT, block_with, blocks, run_script, shell
from tests.support.mirror import calls
from tests.support.processes import Installation
from tools.messages import marked, read
from tools.translation_checks import as_forms

PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])
BOLD_IS_EMPHASIS = {"glossary.md", "languages.md", "performance.md"}
REFERENCE = (DOCS / "reference.md").read_text()
hookwatch = click.Group(commands=[load(name) for name in COMMANDS])


def command_names(group=hookwatch, prefix=""):
    for name, command in group.commands.items():
        yield from command_names(command, f"{name} ") if isinstance(command, click.Group) else [prefix + name]


def follow(installation, *names):
    """Runs the pages' blocks that are for SQLite. A reset needs a lost key."""
    script = "".join(block for name in names for block in blocks(DOCS / name) if "pg_" not in block)
    lose_the_key = 'rm "$HOOKWATCH_DATA_DIR/secret.key"'
    return run_script(
        installation, script.replace("hookwatch key reset", f"{lose_the_key}\nhookwatch key reset")
    )


def test_the_settings_table_equals_the_code():
    assert re.findall(r"^\| `([A-Z_]+)` \|", REFERENCE, re.MULTILINE) == variables()


def test_the_commands_table_equals_the_code():
    documented = re.findall(r"^\| `([a-z-]+(?: [a-z][a-z-]*)?)[ `]", REFERENCE, re.MULTILINE)

    assert sorted(documented) == sorted(command_names())


def test_every_documented_command_has_the_options_that_it_is_given():
    lines = [
        line
        for page in PAGES
        for block in blocks(page)
        for line in re.findall(r"(?m)(?:^|\$\()hookwatch ([^)>\n]+)", block)
    ]
    assert len(lines) > 20
    for line in lines:
        command, words = hookwatch, shlex.split(line, comments=True)
        while isinstance(command, click.Group):
            command = command.commands[words.pop(0)]
        command.make_parser(click.Context(command)).parse_args(words)


def test_every_link_leads_somewhere():
    for page in PAGES:
        for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
            target = page.parent / path if path else page
            assert target.exists(), (page.name, path)
            headings = re.findall(r"(?m)^#+ (.*)", target.read_text()) if anchor else [""]
            assert anchor in [re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings], (
                page.name,
                anchor,
            )


def test_the_index_lists_every_page():
    listed = set(re.findall(r"\]\(([\w.-]+\.md)\)", (DOCS / "README.md").read_text()))

    assert listed == {page.name for page in DOCS.glob("*.md")} - {"README.md"}


def test_every_label_in_bold_is_one_that_the_app_shows():
    def plain(label):
        """A number, a provider's name and a closing "to …" stand for what the app fills in."""
        label = re.sub(r"%\(\w+\)[sd]|\d+|Ishtaran|(?<= )…", "#", " ".join(label.split()))
        return label.replace("\N{RIGHT SINGLE QUOTATION MARK}", "'").rstrip("…")

    shown = {plain(form) for message in marked() for form in as_forms(message.id)}
    shown |= {
        plain(form) for code in catalogs.TRANSLATED for each in read(code) for form in as_forms(each.string)
    }
    labels = {
        (page.name, plain(label))
        for page in DOCS.glob("*.md")
        if page.name not in BOLD_IS_EMPHASIS
        for bold in re.findall(r"(?s)\*\*(.+?)\*\*", page.read_text())
        for label in bold.split("→")
    }

    assert len(labels) > 100
    assert [(name, label) for name, label in sorted(labels) if label not in shown] == []


def test_every_menu_path_is_in_the_menus():
    in_settings = {("Settings", str(item.label)) for group in menus.SETTINGS for item in group.items}
    in_main = {(str(item.label), str(child.label)) for item in menus.MAIN for child in item.children}
    paths = {
        path
        for page in PAGES
        for path in re.findall(r"\*\*([\w ]+) → ([\w ]+)\*\*", " ".join(page.read_text().split()))
    }

    assert len(paths) > 10
    assert paths - in_settings - in_main == set()


@pytest.mark.engines("sqlite")  # `backup` and `restore` are for SQLite.
@pytest.mark.real_clock
def test_the_documented_commands_run(tmp_path, settings, sim, ish, shop):
    outage = ish.add_delivery(shop, "withdrawal.failed")
    other = ish.add_delivery(shop, "settlement.executed", last_error="Connection refused")
    with Installation(tmp_path, settings) as installation:
        installation.environment |= {
            "ARI_BASE_URL": sim.url,
            "ARI_SUBSCRIPTION_KEY": sim.ari.subscription_key,
        }
        printed = follow(installation, "recovering.md", "reference.md")
        assert [call.path.split("/")[3] for call in calls(sim, "/redeliver")] == [outage.id]
        assert json.loads(printed.splitlines()[-1])["id"] == other.id

        server = installation.start("serve", "--port", "0", "--no-worker", HOOKWATCH_CAPTURE_URL=sim.url)
        installation.environment["HOOKWATCH_PUBLIC_URL"] = server.url
        assert '"total":1' in follow(installation, "api.md", "capture.md", "metrics.md").replace(" ", "")
        assert len(sim.ari.webhooks()) == 1
        server.stop()

        follow(installation, "backups.md")
        assert (tmp_path / "hookwatch-backup.db").exists()


@pytest.mark.engines("sqlite")
def test_the_documented_move_dump_and_restore_run(installation, mirror, app, new_postgresql, ish, shop):
    unresolved = ish.add_delivery(shop)
    mirror.sync()
    storage.close(app)
    installation.environment |= {"HOOKWATCH_SECRET_KEY": KEY, "HOOKWATCH_DATABASE_URL": new_postgresql()}
    run_script(installation, block_with("move-to", "deployment.md") + block_with("pg_dump", "backups.md"))

    installation.environment["HOOKWATCH_DATABASE_URL"] = new_postgresql()
    printed = run_script(installation, block_with("pg_restore", "backups.md") + "hookwatch dead-letters")

    assert "until a full sync" in printed
    assert unresolved.id in printed


def test_the_doctor_prints_what_its_page_shows(tmp_path):
    [session] = re.findall(r"```console\n(.*?)```", (DOCS / "signature-doctor.md").read_text(), re.DOTALL)
    typed = re.compile(r"(?m)^\$ ((?:.*\\\n)*.*\n)")

    result = shell(Installation(tmp_path), "".join(typed.findall(session)))

    assert (result.returncode, result.stdout) == (1, typed.sub("", session))
