"""With every word a third longer, no text is cut off or leaves its box, on a desktop or a phone."""

import pytest

from tests.browser.scenes import Scenes
from tests.support.listeners import Listener
from tests.support.translation import LONGER, translate

WIDTHS = (1280, 360)
PAGES = (
    *(
        "/",
        "/endpoints",
        "/deliveries",
        "/dead-letters",
        "/events",
        "/payments",
        "/incidents",
        "/incidents/1",
    ),
    *(
        "/jobs",
        "/jobs/1",
        "/alerts",
        "/alerts/1",
        "/alerts/rules",
        "/alerts/channels",
        "/reports",
        "/secrets",
    ),
    *("/sync", "/capture", "/connections", "/users", "/audit", "/account"),
)
CLIPPED = """() => {
  const found = [];
  const spills = (text, { left, right, top, bottom }, hides) =>
    text.left < left - 2 || text.right > right + 2 || (hides && (text.top < top - 4 || text.bottom > bottom + 4));
  const texts = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT);
  while (texts.nextNode()) {
    const node = texts.currentNode, range = new Range();
    if (!/áa|ée|íi|óo|úu/.test(node.data) || !node.parentElement.checkVisibility()) continue;
    range.selectNode(node);
    const text = range.getBoundingClientRect();
    let culprit;
    for (let box = node.parentElement; box && text.width; box = box.parentElement) {
      const { display, overflowX, position } = getComputedStyle(box), edges = box.getBoundingClientRect();
      if (display === "inline" || display === "contents") continue;
      if (edges.width <= 1 || edges.bottom < 0) culprit = null; // It is only for screen readers.
      else if (overflowX === "auto" || overflowX === "scroll") break;
      else if (culprit === undefined && spills(text, edges, overflowX !== "visible")) culprit = box;
      if (position === "absolute" || position === "fixed") break;
    }
    if (culprit) found.push(`${culprit.localName}.${culprit.className}: ${node.data.trim().slice(0, 50)}`);
  }
  if (document.documentElement.scrollWidth > innerWidth) found.push("The page scrolls sideways.");
  return [...new Set(found)];
}"""


@pytest.fixture
def connection_settings(sim, connection_settings):
    return connection_settings | {"capture_url": sim.url}


@pytest.mark.scale
def test_longer_text_fits(sim, mirror, shop, open_tab, monkeypatch):
    mirror.sync()
    with Listener() as listener:
        Scenes(sim, mirror, shop, listener).outage()
    page, clipped = open_tab(), []
    translate(monkeypatch, "es", LONGER)

    for path in PAGES:
        assert page.goto(path).ok, path
        for width in WIDTHS:
            page.set_viewport_size({"width": width, "height": 800})
            page.evaluate("() => new Promise((drawn) => requestAnimationFrame(() => setTimeout(drawn)))")
            clipped += [f"{path} at {width}: {text}" for text in page.evaluate(CLIPPED)]

    if clipped:
        pytest.fail("\n".join(clipped))

    # The same check finds a box that is too narrow.
    page.locator("h1").evaluate(
        "(heading) => Object.assign(heading.style, { width: '20px', whiteSpace: 'nowrap' })"
    )
    assert [text.partition(".")[0] for text in page.evaluate(CLIPPED)] == ["h1"]
