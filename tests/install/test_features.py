"""Runs the plugin as it is with features turned off."""
from tests.pipelines.videos import VideoTest

CHAIN = "cameoimport {0} ! cameosegment {0} ! cameocomposite ! cameoexport"


class Features(VideoTest):
    def use(self, variant: str) -> str:
        """Returns the libraries that it loads."""
        plugin = self.programs / "libgstcameo.so"
        plugin.symlink_to(self.build / "tests" / "install" / f"lib{variant}.so")
        self.environment.update(GST_PLUGIN_PATH=str(self.programs),
                                GST_REGISTRY=str(self.home / "registry"),
                                LD_LIBRARY_PATH=str(self.build / "lib"))
        return self.expect(0, "ldd", plugin)

    def refusal(self, chain: str) -> str:
        return self.expect(255, "gst-launch-1.0",
                           *f"videotestsrc num-buffers=1 ! {chain} ! fakesink".split())

    def test_without_vulkan_every_element_runs_on_the_cpu(self) -> None:
        self.assertNotIn("vulkan", self.use("without-vulkan").replace("without-vulkan", ""))
        self.assert_blurred(self.make_video(CHAIN.format(""), frames=2))
        self.assertIn("Build it with -Dvulkan=enabled, or set backend=cpu",
                      self.refusal("cameosegment backend=vulkan"))
        self.assertIn("-Dvulkan=enabled", self.refusal("cameoexport memory=dmabuf"))

    def test_without_gstreamers_library_vulkan_still_runs(self) -> None:
        self.assertNotIn("libgstvulkan", self.use("without-gst-vulkan"))
        self.assert_blurred(self.make_video(CHAIN.format("backend=vulkan device=llvmpipe"), 1))
        self.assertIn("-Dgst-vulkan=enabled", self.refusal("cameoexport memory=vulkan"))
