"""Holds the layers of docs/architecture.md apart: their includes, and their names."""
import re
import unittest
from collections import Counter

from tests.scripts import ROOT

CORE = {"kernels/core"}
# All that code above the kernels needs in order to describe work, and to choose where it runs.
FAMILIES = sorted(path.parent.name for path in ROOT.glob("kernels/ops/*/commands.h"))
COMMANDS = {"kernels/ops/backend.h", "kernels/ops/command.h", "kernels/ops/layers/plan.h", *CORE,
            *(f"kernels/ops/{family}/commands.h" for family in FAMILIES)}
BACKENDS = {"kernels/ops/backends.h", "kernels/gpu/gpu.h"}
OPS = {"kernels/ops/command.h", "kernels/ops/common", *CORE}
NN = {"kernels/nn", *COMMANDS}
VISION = {"kernels/vision", *NN}
COMMON = {"gst", "elements/common", "lib", *BACKENDS, *VISION}
# Only what a build without Vulkan leaves out may see Vulkan's own types.
VULKAN = {"kernels/gpu", "kernels/ops/frames/vulkan/images.h", "vulkan"}

# The longest of these that a source's path starts with says what it may include, besides itself.
ALLOWED = {
    "kernels/core": set(),
    "kernels/gpu": {"vulkan", *CORE},
    "kernels/gpu/gpu.h": CORE,
    "kernels/ops": {"kernels/gpu/gpu.h", *CORE},
    "kernels/ops/vulkan_backend.cpp": {"kernels/ops", *VULKAN, *CORE},
    **{f"kernels/ops/{family}{part}": {f"kernels/ops/{family}", *more, *OPS}
       for family in ("common", *FAMILIES)
       for part, more in (("", ()), ("/self_test.cpp", ("kernels/ops/trial.h", *COMMANDS)),
                          ("/cpu", ("hwy", *BACKENDS)),
                          ("/vulkan", ("kernels/ops/backend.h", *BACKENDS, *VULKAN)))},
    "kernels/nn": COMMANDS,
    **{f"kernels/vision/{task}": {"kernels/vision/common", "kernels/vision/install_paths.h", *NN}
       for task in ("check", "common", "composite", "detect", "frame", "infer", "pose",
                    "segment")},
    "kernels/vision/device": {*VISION, *BACKENDS},
    "lib": {"gst", *CORE},
    "lib/gst": {"gst", "vulkan"},
    "lib/vulkan_api.cpp": {"gst", "lib", "kernels/gpu/shared_buffer.h", *CORE},
    "elements/common": COMMON,
    "elements/common/memory/gst_vulkan_": COMMON | VULKAN,
    "elements/absent": {"elements", *COMMON},
    **{f"elements/{name}": {"elements/elements.h", *COMMON} for name in (
        "check", "composite", "detect", "elements.h", "export", "frame", "import", "infer",
        "overlay", "pose", "segment")},
    "elements/import/cache": {"elements/import", *COMMON, *VULKAN},
    "elements/import/paths.cpp": {"elements/import", *COMMON, *VULKAN},
    "elements/export/dma_buf_pool.cpp": {"elements/export", *COMMON, *VULKAN},
    "plugin": {"gst", "elements/elements.h", "elements/common/shell/log.h"},
    "tools/command": {"kernels/ops/trial.h", "kernels/ops/common/figure.h",
                      "kernels/ops/layers/reference.h", *BACKENDS, *VISION},
    **{f"tools/command/{part}": {"gst", "glib", "lib/ref.h", "lib/regions.h", "tools/command",
                                 *CORE, "kernels/vision/install_paths.h"}
       for part in ("apply", "live", "media")},
    "tools/command/portable.cpp": {"hwy"},
    "pipelines": {"glib", "gst", "vulkan"},
}
# Only this source knows the readers.
READERS = ("kernels/nn/onnx", "kernels/nn/tflite", "kernels/nn/model.cpp")
GOVERNED = re.compile(r'^#include ["<]((?:kernels|elements|lib|plugin|tools|tests|pipelines|gst|'
                      r'glib|hwy|vulkan)\b[^">]*)', re.MULTILINE)


def violations(path: str, text: str) -> list[str]:
    layer = max((name for name in ALLOWED if path.startswith(name)), key=len, default=None)
    if layer is None:
        return [f"{path} is in no layer"]
    allowed = (layer, *ALLOWED[layer])
    return [f"{path} includes {header}" for header in GOVERNED.findall(text)
            if not header.startswith(allowed)
            or header.startswith(READERS) and not path.startswith(READERS)]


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
    SOURCES = [path for folder in ("kernels", "lib", "elements", "plugin", "tools", "pipelines")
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
                             ("kernels/gpu/a.cpp", "kernels/ops/command.h"),
                             ("kernels/ops/matte/a.cpp", "kernels/ops/composite/commands.h"),
                             ("kernels/ops/matte/cpu/a.cpp", "gst/gst.h"),
                             ("kernels/nn/builder.cpp", "kernels/nn/tflite/reader.h"),
                             ("kernels/vision/pose/a.cpp", "kernels/ops/backends.h"),
                             ("kernels/vision/pose/a.cpp", "kernels/ops/matte/refine_constants.h"),
                             ("kernels/vision/check/a.cpp", "kernels/vision/segment/model.h"),
                             ("lib/a.cpp", "elements/common/stream/caps.h"),
                             ("elements/common/a.cpp", "elements/pose/report.h"),
                             ("elements/pose/a.cpp", "kernels/gpu/device.h"),
                             ("elements/new/a.cpp", "vector")):
            self.assertEqual(len(violations(path, f"#include <{header}>")), 1, path)
