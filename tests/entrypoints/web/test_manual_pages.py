"""The manual as the app serves it."""

from urllib.parse import unquote, urljoin, urlsplit

from dashboard.entrypoints.web import manual


def test_every_page_is_listed_and_every_link_anchor_and_picture_works(viewer):
    paths = ["/manual", *(f"/manual/{name}" for name in manual.files())]
    articles = {path: viewer.get(path).soup.article for path in paths}
    anchors = {path: {"", *(each["id"] for each in body.select("[id]"))} for path, body in articles.items()}

    links = [
        (path, urlsplit(urljoin(path, unquote(link["href"]))))
        for path, article in articles.items()
        for link in article.select("a:not([href^=http])")
    ]
    assert [(path, to.geturl()) for path, to in links if to.fragment not in anchors.get(to.path, ())] == []
    listed = {to.path for path, to in links if path == "/manual"}
    assert set(paths) - listed <= {"/manual", "/manual/readme", "/manual/changelog"}
    pictures = {each["src"] for article in articles.values() for each in article.select("img")}
    assert {viewer.send("GET", src).mimetype for src in pictures} == {"image/png"}
    assert [path for path, article in articles.items() if article.select("[style], script")] == []


def test_anchors_are_githubs_and_a_file_that_is_not_packaged_is_not_a_link(app, tmp_path):
    path = tmp_path / "start.es.md"
    path.write_text("# Inicio\n## ¿Qué hace `serve`?\n## Más\n## Más\n[Rules](../deploy/rules.yml)", "utf-8")

    with app.test_request_context():
        page = manual.page(path)

    assert (page.title, page.language) == ("Inicio", "es")
    assert list(page.sections) == ["qué-hace-serve", "más", "más-1"]
    assert '<span title="deploy/rules.yml">Rules</span>' in page.html


def test_only_its_pages_and_pictures_are_served(viewer):
    outside = ("CONTRIBUTING", "..%2FCONTRIBUTING", "images/..", "images/..%2F..%2Fpyproject.toml")
    for name in ("screenshots.py", "nothing", "images/nothing.png", "images/%00", *outside):
        assert viewer.get(f"/manual/{name}").status == 404, name
