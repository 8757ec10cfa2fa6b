import os
import re
import subprocess
import sys
from pathlib import Path
from zipfile import ZipFile

from dashboard.core import catalogs
from tests.support.processes import Installation, http
from tests.support.visitor import PASSWORD

ROOT = Path(__file__).parent.parent


def test_the_wheel_serves_pages_away_from_the_checkout(tmp_path):
    subprocess.run(
        [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path], cwd=ROOT, check=True
    )
    [wheel], site = tmp_path.glob("*.whl"), tmp_path / "site"
    with ZipFile(wheel) as archive:
        archive.extractall(site)
    where = "from dashboard.core import assets; print(assets.MIGRATIONS, end='')"
    found = subprocess.check_output(
        [sys.executable, "-c", where], cwd=tmp_path, env=os.environ | {"PYTHONPATH": site}
    )
    assert Path(found.decode()) == site / "dashboard/migrations"

    with Installation(tmp_path) as fresh:
        server = fresh.start("serve", "--port", "0", "--no-worker", PYTHONPATH=site)
        page = http().get(server.printed(r"(http\S+/welcome/\S+)")).text

        assert "Create the first admin" in page
        for code in catalogs.TRANSLATED:
            signing_in = http().get(f"{server.url}/login", headers={"Accept-Language": code}).text
            assert f'<html lang="{code}"' in signing_in
            assert catalogs.load(code).gettext("Sign in") in signing_in
        assets = re.findall(r'"(/static/[^"]+)"', page)
        assert {http().get(server.url + path).status_code for path in assets} == {200}

        browser = http()
        form = browser.get(server.printed(r"(http\S+/welcome/\S+)"))
        fields = dict(re.findall(r'name="(csrf_token)" value="([^"]+)"', form.text))
        browser.post(form.url, fields | {"email": "a@example.com", "password": PASSWORD, "again": PASSWORD})
        for path in ("", "/readme", "/changelog", "/alerts", "/images/overview.png"):
            assert browser.get(f"{server.url}/manual{path}", allow_redirects=False).status_code == 200, path
