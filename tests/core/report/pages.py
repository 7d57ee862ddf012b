"""Reading a report as a browser would."""

import base64
from html.parser import HTMLParser
from xml.etree import ElementTree

from lmlab import report


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.texts, self.addresses, self.plots = set(), [], [], {}
        self.feed(path.read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attributes):
        found = dict(attributes)
        self.tags.add(tag)
        self.addresses += [found[name] for name in ("src", "href") if name in found]
        if tag == "img":
            svg = ElementTree.fromstring(base64.b64decode(found["src"].partition(",")[2]))
            self.plots[found["alt"]] = [text.strip() for text in svg.itertext()]

    def handle_data(self, data):
        self.texts.append(data)

    def plot(self, start):
        (texts,) = [texts for title, texts in self.plots.items() if title.startswith(start)]
        return texts


def page(rows, folder):
    report.write_html(rows, folder / "report.html")
    return Page(folder / "report.html")
