"""Holds the manual to the plugin and to the source."""
import re
import unittest

from tests.docs import inspection
from tests.scripts import ROOT, ScriptTest

DOCS = ROOT / "docs"
PAGES = [ROOT / "README.md", *DOCS.glob("*.md")]
# Of GStreamer's base classes. The reference has them only where they matter.
INHERITED = {"name", "parent", "qos"}


def sections(page: str) -> dict[str, str]:
    parts = re.split(r"^## (.*)\n", (DOCS / page).read_text(), flags=re.MULTILINE)
    return dict(zip(parts[1::2], parts[2::2]))


def rows(text: str, heading: str) -> list[list[str]]:
    """Of the tables whose first column has that heading, without code marks."""
    tables = re.findall(rf"^\| {heading} \|.*\n.*\n((?:\|.*\n)+)", text, re.MULTILINE)
    return [[cell.strip().replace("`", "") for cell in line.split("|")[1:-1]]
            for line in "".join(tables).splitlines()]


class Reference(ScriptTest):
    maxDiff = None

    def setUp(self) -> None:
        super().setUp()
        self.use_built_plugin()
        self.environment.update(LC_ALL="C", GST_INSPECT_NO_COLORS="1")
        self.sections = sections("elements.md")
        self.elements = re.findall(r"^  (cameo\w+):", self.inspect("cameo"), re.MULTILINE)

    def inspect(self, name: str) -> str:
        return self.expect(0, "gst-inspect-1.0", name)

    def listed(self, element: str, heading: str) -> list[list[str]]:
        shared = self.sections["Every element"]
        if element in self.sections["Elements that run models"].partition("|")[0]:
            shared += self.sections["Elements that run models"]
        return rows(shared + self.sections[element], heading)

    def test_has_every_element(self) -> None:
        self.assertEqual(len(self.elements), 10)
        self.assertCountEqual([name for name in self.sections if name.startswith("cameo")],
                              self.elements)

    def test_has_every_property_with_its_values_and_default(self) -> None:
        for element in self.elements:
            written = {row[0]: tuple(row[1:4]) for row in self.listed(element, "Property")}
            real = {name: facts
                    for name, facts in inspection.properties(self.inspect(element)).items()
                    if name in written or name not in INHERITED}
            self.assertEqual(written, real, element)

    def test_has_every_pad(self) -> None:
        for element in self.elements:
            self.assertEqual({row[0]: row[1] for row in self.listed(element, "Pad")},
                             inspection.pads(self.inspect(element)), element)

    def test_has_every_format(self) -> None:
        table = rows((DOCS / "formats.md").read_text(), "Sampling")
        written = re.findall(r"\w+", " ".join(" ".join(row[1:]) for row in table))
        offered = re.findall(r"\(string\)(\w+)", self.inspect("cameosegment"))
        self.assertEqual(set(written) - {"with", "alpha"}, set(offered))


class Pages(unittest.TestCase):
    def test_troubleshooting_quotes_real_messages(self) -> None:
        source = "".join(path.read_text() for folder in ("kernels", "lib", "elements")
                         for path in (ROOT / folder).rglob("*") if path.suffix in (".cpp", ".h"))
        source = re.sub(r'"\s+"', "", source)
        quoted = [row[0] for row in rows((DOCS / "troubleshooting.md").read_text(), "Message")]
        self.assertGreater(len(quoted), 20)
        self.assertEqual([part for message in quoted for part in message.split("…")
                          if part.strip() not in source], [])

    def test_every_link_leads_somewhere(self) -> None:
        broken = []
        for page in PAGES:
            for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
                target = page.parent / file if file else page
                if not target.exists() or anchor and anchor not in (
                        re.sub(r"[^\w -]", "", title).lower().replace(" ", "-")
                        for title in re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)):
                    broken.append(f"{page.name}: {file}#{anchor}")
        self.assertEqual(broken, [])
