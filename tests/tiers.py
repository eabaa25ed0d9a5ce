"""Which tests `tests/run` leaves out by default and with --quick. With --full it leaves out none.

A tier only chooses cases. A case asserts the same in every tier that runs it.
"""
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Tier:
    # GoogleTest's patterns of the cases to leave out, for each of Meson's suites.
    without: dict[str, list[str]] = field(default_factory=dict)
    # The Python tests to leave out, by the start of their names.
    without_python: tuple[str, ...] = ()
    # Commands with build folders or machines of their own. Each counts as one case.
    scripts: tuple[str, ...] = ()


FULL = Tier(scripts=(
    "tools/lint", "tests/elements/soak/run", "tests/guest/run", "tests/converted/run",
    "tests/conda/run", "tests/arm/run", "tests/install/run", "tests/sanitizers/run address",
    "tests/sanitizers/run thread", "tests/fuzz/run", "tests/vulkan/run", "tests/profiles/run"))

# SwiftShader compiles every shader anew in each process, and the large models take seconds a frame
# on either software driver. So SwiftShader runs each kernel, and the elements in one smoke test.
DEFAULT = Tier({
    "kernels": ["RecordedTensors.*/swiftshader", "SeededInput.*/swiftshader",
                "SeededInput.*/discrete", "ManyTiledWorkGroups.*", "StandardModels.*InFp16/*"],
    "elements": ["*/swiftshader", "PosesAtLength.*/lavapipe", "*AThousandFrames*/pool",
                 "*AThousandFrames*/memfd", "*AThousandFrames*/copy",
                 "Streaming.FollowsChanges*/lavapipe", "Streaming.Seeks/lavapipe",
                 "PosesOnVulkan.*", "*AMattingModel*"],
})

# The kernels on the wide instruction sets and on lavapipe, and the elements mostly on the CPU.
QUICK = Tier({
    "kernels": ["*/swiftshader", "*/discrete", "*/SSE4_*", "*/SSSE3_*", "*/EMU128_*",
                "RecordedTensors.*/lavapipe", "SeededInput.*", "StandardModels.*", "Many*",
                "Huge*"],
    "elements": ["*/swiftshader*", "*/lavapipe", "*AThousandFrames*", "Clips.*", "StartUp.*",
                 "Soak.*", "Tracking.ThreePeople*", "Restarts.AndSeeks*",
                 "DmaBuf.RunsThroughTheChain*", "Rooms.*", "*InRooms.*",
                 "Detecting.Vulkan*", "Detecting.Sixteen*", "*BeatsThePlainMask*",
                 "*AMattingModel*"],
}, without_python=("tests.archive", "tests.docs.test_snippets", "tests.faults", "tests.fuzz",
                   "tests.install", "tests.jobs", "tests.pipelines", "tests.profiles",
                   "tests.runtimes", "tests.tools.test_command",
                   "tests.tools.test_fetch_models", "tests.tools.test_setup"))

# What tests/profiles/run leaves out: other drivers, long runs, cases that need a device which calls
# itself software, and GStreamer's own Vulkan elements, which read uncached memory.
NOT_IN_PROFILES = ["*/cpu*", "*/swiftshader*", "*AThousandFrames*", "PosesAtLength.*",
                   "*AMattingModel*", "ZeroCopy.WithNoHardwareGpu*", "Stock.*",
                   # These two need lavapipe's one memory type.
                   "DmaBuf.CrossesTheBus*", "DiscreteCard.LeavesNoOldMemory*"]
# These need a pool or host pointers, and V3DV has neither.
NOT_ON_V3DV = ["*/pool", "*/aligned", "*/memfd", "Chain.Behind*", "Chain.*Camera*", "Decoder.*",
               "Import.ChoosesThePath*", "Import.LogsTheReason*", "ZeroCopy.OfUnaligned*",
               "ZeroCopy.ThatTheDriver*", "Restart.ImportsACameras*", "DmaBufOnADriverWithoutIt.*",
               "Views.DescribeAndHold*", "Views.StartAtTheCorner*", "Views.ShowResultsAndCopies*",
               "Views.KeepTheirBytes*", "Views.GiveACamera*"]
