"""Holds the layers of docs/architecture.md apart: their includes, and their names."""
import re
import unittest
from collections import Counter

from tests.scripts import ROOT

CORE = {"kernels/core"}
INFER = {"kernels/infer", *CORE}
VISION = {"kernels/vision", *INFER}
# A back end's own header, which is all that most code needs of it.
ENTRIES = {"kernels/ops/backends.h", "kernels/gpu/gpu.h"}

# The first folder or file that a source lies in says what it may include, besides itself.
ALLOWED = {
    "kernels/core": set(),
    "kernels/reference": CORE,
    "kernels/cpu": {"hwy", *CORE},
    "kernels/gpu/gpu.h": CORE,
    "kernels/ops/vulkan_absent.cpp": {"kernels/gpu/gpu.h", *CORE},
    "kernels/vulkan": {"vulkan", *CORE},
    "kernels/infer": CORE,
    "kernels/vision": INFER,
    "tools/command/portable.cpp": {"hwy"},
    "tools/command": {"kernels/ops/backends.h", *ENTRIES, *VISION},
    "plugin/gst": {"gst", "vulkan"},
    "plugin/plugin.cpp": {"gst", "elements/elements.h", "elements/common/shell/log.h"},
    "lib/vulkan_api.cpp": {"gst", "plugin", "lib/frame_view.h",
                              "kernels/gpu/shared_buffer.h", *CORE},
    "plugin": {"gst", "kernels/vision/pose/region.h", *CORE},
    "pipelines": {"glib", "gst", "vulkan"},
}
SUPPORT = {"gst", "elements/support", "lib/metas.h", *ENTRIES, *VISION}
ELEMENT = {"elements/elements.h", "elements/common/results/analytics.h", *SUPPORT}
# Only what a build without Vulkan leaves out may see Vulkan's own types.
VULKAN = {"kernels/vulkan", "vulkan"}
ALLOWED |= {
    "elements/support/gst_vulkan_device": SUPPORT | VULKAN,
    "elements/support/gst_vulkan_images": SUPPORT | VULKAN,
    "elements/support": SUPPORT,
    "elements/import/cache": {"elements/import", *SUPPORT, *VULKAN},
    "elements/import/paths.cpp": {"elements/import", *SUPPORT, *VULKAN},
    "elements/export/dma_buf_pool.cpp": {"elements/export", *SUPPORT, *VULKAN},
    "elements/absent": {"elements", *SUPPORT},
    **{f"elements/{name}": ELEMENT for name in (
        "analytics", "check", "composite", "elements.h", "export", "import", "infer", "overlay.cpp",
        "pose", "segment.cpp")},
}
GOVERNED = re.compile(r'^#include ["<]((?:kernels|elements|plugin|tools|tests|pipelines|gst|glib|'
                      r'hwy|vulkan)\b[^">]*)', re.MULTILINE)


def violations(path: str, text: str) -> list[str]:
    layer = next((name for name in ALLOWED if path.startswith(name)), None)
    if layer is None:
        return [f"{path} is in no layer"]
    allowed = (layer, *ALLOWED[layer])
    return [f"{path} includes {header}" for header in GOVERNED.findall(text)
            if not header.startswith(allowed)]


def type_names(text: str) -> list[str]:
    """Those that are defined in a named namespace."""
    spaces: list[str] = []
    names: list[str] = []
    for line in text.splitlines():
        if opened := re.match(r"namespace ([\w:]*) ?{$", line):
            spaces.append(opened[1])
        elif line.startswith("}  // namespace"):
            spaces.pop()
        elif defined := re.match(r"(?:struct|class|enum class) (\w+) [^;]*{", line):
            names += ["::".join([*spaces, defined[1]])] if all(spaces) else []
    return names


class Layers(unittest.TestCase):
    SOURCES = [path for folder in ("kernels", "elements", "plugin", "tools", "pipelines")
               for path in (ROOT / folder).rglob("*") if path.suffix in (".cpp", ".h")]

    def test_no_two_types_share_a_name(self) -> None:
        """The linker would silently give both the same destructor."""
        names = Counter(name for path in self.SOURCES for name in type_names(path.read_text()))
        self.assertGreater(len(names), 200)
        self.assertEqual([name for name, count in names.items() if count > 1], [])

    def test_every_include_points_down(self) -> None:
        self.assertGreater(len(self.SOURCES), 200)
        self.assertEqual([found for path in self.SOURCES
                          for found in violations(str(path.relative_to(ROOT)), path.read_text())],
                         [])

    def test_notices_one_that_points_up_or_sideways(self) -> None:
        for path, header in (("kernels/core/a.cpp", "kernels/nn/graph.h"),
                             ("kernels/vision/a.cpp", "kernels/ops/backends.h"),
                             ("kernels/cpu/a.cpp", "gst/gst.h"),
                             ("elements/support/a.cpp", "elements/pose/report.h"),
                             ("elements/pose/a.cpp", "kernels/gpu/device.h"),
                             ("elements/new/a.cpp", "vector")):
            self.assertEqual(len(violations(path, f"#include <{header}>")), 1, path)
