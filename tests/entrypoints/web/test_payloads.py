"""An event's page: its formatted JSON, and the cURL command."""

import json
import os
import subprocess

import pytest

from dashboard.providers import payloads
from dashboard.simulator.sending import post
from dashboard.simulator.signing import CORRELATION_ID, sign_ari, sign_ishtaran
from tests.mirror.events.conftest import (  # noqa: F401
    ari_capture,
    capture,
    connection_settings,
    listener,
    served,
)

ID = "3f2504e0-4f89-41d3-9a0c-0305e82c3301"
AWKWARD = 'it\'s "$(touch run)" `touch run` !! 100%s \\n ação 💸'
BODY = f'{{"event_id":"{ID}",\r\n\t"Reason":{json.dumps(AWKWARD, ensure_ascii=False)},"Amount":1.10}}\n\n'.encode()


def test_formatting_changes_only_white_space():
    body = rb'{"a":1234.100000000000000001,"a":[1E+2,{},[],-0.0],"b":"x, {y}: \"\u00e9"}'

    assert payloads.formatted(body).splitlines() == [
        "{",
        '  "a": 1234.100000000000000001,',
        '  "a": [',
        *("    1E+2,", "    {},", "    [],", "    -0.0"),
        "  ],",
        r'  "b": "x, {y}: \"\u00e9"',
        "}",
    ]
    assert payloads.formatted(b'{"cut":') == payloads.formatted(b"\xff") == ""


@pytest.mark.engines("sqlite")
@pytest.mark.real_clock
@pytest.mark.parametrize(("fixture", "sign"), [("capture", sign_ishtaran), ("ari_capture", sign_ari)])
def test_the_curl_command_signs_with_the_shells_secret(
    request, sim, operator, viewer, tmp_path, fixture, sign
):
    hook, label = request.getfixturevalue(fixture), ID if sign is sign_ishtaran else "it's $(touch run)"
    post(hook.url, sign(hook.secret, int(sim.clock.now().timestamp()), BODY, label), 5)
    my_app = sim.add_receiver("laptop")
    my_app.secret = "a 'local' $ecret"
    page = operator.get(f"/events/{ID}")
    command = page.soup.select("#payload .buttons [data-copy]")[-1]["data-copy"]

    def run(shell, **environment):
        environment |= {"PATH": os.environ["PATH"], "WEBHOOK_URL": my_app.url}
        return subprocess.run([shell, "-c", command], env=environment, cwd=tmp_path, capture_output=True)

    assert b"WEBHOOK_SECRET" in run("sh").stderr
    assert [run(shell, WEBHOOK_SECRET=my_app.secret).returncode for shell in ("sh", "bash")] == [0, 0]
    assert [(each.body, each.accepted) for each in my_app.received] == [(BODY, True)] * 2
    assert my_app.received[0].headers.get(CORRELATION_ID, ID) == label
    assert not (tmp_path / "run").exists()
    assert hook.secret not in page.html
    assert '"Amount": 1.10' in page.texts("#payload .formatted")[0]
    assert "curl" not in viewer.get(f"/events/{ID}").html
