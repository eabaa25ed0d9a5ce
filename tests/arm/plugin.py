"""Holds the cross-built plugin, in Arm's own gst-launch-1.0, to this machine's."""
from tests.pipelines.videos import VideoTest

CHAIN = ("filesrc location=in.yuv ! rawvideoparse format=nv12 width=512 height=512 ! cameoimport "
         "! cameosegment ! cameopose model=lite ! cameocomposite mode=blur ! cameocheck "
         "! cameoexport ! filesink location=")


class OnArm(VideoTest):
    def test_the_plugin_gives_this_machines_picture(self) -> None:
        self.use_built_plugin()
        self.launch(f"{self.astronaut(3)} ! video/x-raw,format=NV12 ! filesink location=in.yuv")
        self.launch(CHAIN + "here.yuv")

        root = self.build / "unpacked" / "arm64"
        libraries = root / "usr/lib/aarch64-linux-gnu"
        self.environment.update(GST_PLUGIN_PATH=str(self.build / "arm" / "plugin"),
                                GST_PLUGIN_SYSTEM_PATH=str(libraries / "gstreamer-1.0"),
                                GST_REGISTRY=str(self.home / "registry"), GST_REGISTRY_FORK="no")
        self.expect(0, "qemu-aarch64", "-cpu", "cortex-a72", "-L", "/usr/aarch64-linux-gnu", "-E",
                    f"LD_LIBRARY_PATH=/usr/aarch64-linux-gnu/lib:{libraries}:"
                    f"{root}/lib/aarch64-linux-gnu",
                    root / "usr/bin/gst-launch-1.0", *(CHAIN + "there.yuv").split())

        source, here, there = ((self.folder / f"{name}.yuv").read_bytes()
                               for name in ("in", "here", "there"))
        self.assertNotEqual(there, source)
        self.assertEqual(len(there), len(source))
        self.assertLessEqual(max(abs(a - b) for a, b in zip(here, there)), 1)
