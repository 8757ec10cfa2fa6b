"""Names a browser from its `User-Agent`, well enough for its owner to recognise it."""

import re

from dashboard.core.i18n import _

# Each claims to be the ones after it too.
BROWSERS = {
    "Edge": r"Edg(e|A|iOS)?/",
    "Opera": r"OPR/",
    "Samsung Internet": r"SamsungBrowser/",
    "Firefox": r"Firefox/|FxiOS/",
    "Chrome": r"Chrome/|CriOS/",
    "Safari": r"Safari/",
}
SYSTEMS = {
    "iPhone": r"iPhone",
    "iPad": r"iPad",
    "Android": r"Android",
    "ChromeOS": r"CrOS",
    "Windows": r"Windows",
    "macOS": r"Macintosh",
    "Linux": r"Linux",
}


def describe(user_agent: str | None) -> str:
    browser, system = (
        next((name for name, sign in signs.items() if re.search(sign, user_agent or "")), None)
        for signs in (BROWSERS, SYSTEMS)
    )
    if browser and system:
        return _("%(browser)s on %(system)s", browser=browser, system=system)
    return browser or _("Unknown browser")
