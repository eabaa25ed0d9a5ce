"""CAMEO_CPU, which is read once by each process."""
import json

from tests.scripts import ScriptTest


class Variable(ScriptTest):
    def launch(self, status: int, name: str) -> str:
        build = self.path_from("CAMEO_BUILD_DIR")
        self.environment.update(CAMEO_CPU=name, GST_PLUGIN_PATH=str(build / "plugin"),
                                GST_REGISTRY=str(build / "registry.bin"), GST_DEBUG="cameo*:4")
        return self.expect(status, "gst-launch-1.0", *"videotestsrc num-buffers=1 ! cameocheck "
                           "backend=cpu ! fakesink".split())

    def test_holds_the_plugin_to_each_instruction_set(self) -> None:
        command = self.path_from("CAMEO_BUILD_DIR") / "tools" / "cameo"
        names = json.loads(self.expect(0, command, "devices", "--json"))["cpu"]["instruction-sets"]
        self.assertIn(f"Running on {names[0]}\n", self.launch(0, "auto"))
        for name in names:
            self.assertIn(f"Running on {name}\n", self.launch(0, name.lower()))

    def test_a_wrong_name_is_an_error_that_lists_the_right_ones(self) -> None:
        self.assertRegex(self.launch(255, "z80"),
                         r"no instruction set named z80\. Unset CAMEO_CPU, or set it to one of \w+")
