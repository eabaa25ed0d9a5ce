"""cameo inspect, devices, selftest and bench, as a user runs them."""
import json
import re
import shlex
import subprocess

from tests.scripts import ScriptTest


class CommandTest(ScriptTest):
    def setUp(self):
        super().setUp()
        self.build = self.path_from("CAMEO_BUILD_DIR")
        self.use_built_plugin()
        self.expect(0, self.build / "tests/tools/write-models", ".")

    def cameo(self, status, *arguments, program="cameo"):
        done = subprocess.run([self.build / "tools" / program, *arguments], cwd=self.folder,
                              env=self.environment, capture_output=True, text=True, timeout=600)
        print(done.stdout, done.stderr)
        self.assertEqual(done.returncode, status, done.stdout + done.stderr)
        return done

    def json(self, status, *arguments, **options):
        return json.loads(self.cameo(status, *arguments, "--json", **options).stdout)

    def remove_drivers(self):
        self.environment["VK_ICD_FILENAMES"] = str(self.home / "none.json")


class Arguments(CommandTest):
    def test_each_command_has_help(self):
        listing = self.cameo(0, "--help").stdout
        for name in ("inspect", "devices", "selftest", "bench", "report"):
            self.assertIn(f"\n  {name} ", listing)
            self.assertIn(f"Usage: cameo {name}", self.cameo(0, name, "--help").stdout)

    def test_wrong_ones_exit_with_2_and_say_why(self):
        for words, complaint in [("inspect", "name one model"), ("devices x", "no argument"),
                                 ("bench --runs 0", "from 1 to"), ("bench -r 2x", "not 2x"),
                                 ("selftest --device", "--device needs"),
                                 ("bench -p fp8", "fp32 or fp16, not fp8"),
                                 ("selftest -p fp16 -d cpu", "the CPU has no fp16"),
                                 ("inspect --fast m", "no option --fast"), ("--json", "a command")]:
            done = self.cameo(2, *words.split())
            self.assertIn(complaint, done.stderr)
            self.assertEqual(done.stdout, "")

    def test_json_may_come_first_and_holds_errors_too(self):
        self.assertIn("cpu", json.loads(self.cameo(0, "--json", "devices").stdout))
        self.assertIn("cannot be read", self.json(1, "inspect", "absent.tflite")["error"])
        self.assertIn(self.json(0, "--version")["cameo"], self.cameo(0, "--version").stdout)


class Inspect(CommandTest):
    def test_describes_a_quantised_model(self):
        found = self.json(0, "inspect", "converted.tflite")
        (taken,) = found["inputs"]
        self.assertAlmostEqual(taken["quantisation"].pop("scale"), 0.01)
        self.assertEqual(taken, {"name": "t0", "shape": [1, 4, 6, 3], "type": "uint8",
                                 "quantisation": {"zero-point": 100}})
        self.assertIn({"name": "STRIDED_SLICE", "count": 2, "supported": True}, found["operators"])
        self.assertRegex(self.cameo(0, "inspect", "converted.tflite").stdout,
                         r"t0 +1x4x6x3 +uint8 +scale 0.01, zero point 100")

    def test_lists_every_unsupported_operator(self):
        found = self.json(1, "inspect", "unsupported.tflite")
        self.assertEqual((found["supported"], found["unsupported"]), (False, ["GATHER", "Mystery"]))
        done = self.cameo(1, "inspect", "unsupported.tflite")
        self.assertRegex(done.stdout, r"GATHER +unsupported")
        self.assertIn("GATHER, Mystery", done.stderr)

    def test_planned_memory_is_what_the_elements_are_held_to(self):
        megabytes = self.json(0, "inspect", "landscape")["memory"]["cpu"] // 2**20
        for status, limit in ((255, megabytes), (0, megabytes + 1)):
            self.cameo(min(status, 1), "inspect", "landscape", "--max-memory", str(limit))
            self.expect(status, *"gst-launch-1.0 videotestsrc num-buffers=1 ! cameoinfer".split(),
                        *f"backend=cpu model=landscape max-memory={limit} ! fakesink".split())

    def test_suggests_a_pipeline_that_runs(self):
        odd = "it's a \"model\" !.tflite"
        (self.folder / "picture.tflite").rename(self.folder / odd)
        for model, element in [("general", "cameosegment"), ("lite", "cameopose"),
                               ("detector", "location="), (odd, "output=image")]:
            line = self.json(0, "inspect", model)["pipeline"]
            self.assertIn(element, line)
            self.expect(0, *shlex.split(line.replace("autovideosrc", "videotestsrc num-buffers=1")
                                            .replace("autovideosink", "fakesink")))


class Devices(CommandTest):
    def test_lists_both_drivers_and_says_why_auto_takes_the_cpu(self):
        found = self.json(0, "devices")
        self.assertCountEqual([each["name"].split()[0] for each in found["vulkan"]],
                              ["llvmpipe", "SwiftShader"])
        for device in found["vulkan"]:
            self.assertIn("host-pointer", device["import-paths"])
            self.assertGreaterEqual(device["memory"]["total"], device["memory"]["free"])
        self.assertRegex(self.cameo(0, "devices").stdout, "auto chooses cpu .* software drivers")

    def test_works_without_a_driver(self):
        self.remove_drivers()
        self.assertIn("mesa-vulkan-drivers", self.cameo(0, "devices").stdout)

    def test_finds_the_cache_in_the_users_folders(self):
        for name in ("CAMEO_CACHE_DIR", "XDG_CACHE_HOME", "HOME"):
            self.environment.pop(name, None)
        self.remove_drivers()
        self.assertIsNone(self.json(0, "devices")["cache"])
        for name, below in (("HOME", ".cache/cameo"), ("XDG_CACHE_HOME", "cameo")):
            self.environment[name] = str(self.home)
            self.assertEqual(self.json(0, "devices")["cache"], str(self.home / below))


class SelfTest(CommandTest):
    def test_passes_on_each_device_and_shows_progress(self):
        done = self.cameo(0, "selftest", "converted.tflite")
        self.assertTrue(done.stdout.endswith("\n93 passed, 0 failed\n"))
        self.assertIn("[124/124] model converted.tflite", done.stderr)

    def test_passes_in_fp16_and_leaves_the_cpu_out(self):
        self.environment["VK_ICD_FILENAMES"] = self.environment["VK_ICD_FILENAMES"].split(":")[0]
        found = self.json(0, "selftest", "--precision", "fp16", "converted.tflite")
        self.assertEqual((found["precision"], found["passed"]), ("fp16", 31))
        self.assertEqual(found["notes"], ["The CPU is left out, because it has no fp16."])
        self.remove_drivers()
        self.assertIn("fp16 needs a Vulkan device", self.cameo(1, "selftest", "-p", "fp16").stderr)

    def test_says_what_it_had_to_leave_out(self):
        self.remove_drivers()
        self.environment.update(CAMEO_MODEL_DIR="", XDG_DATA_HOME=".", XDG_DATA_DIRS=".")
        found = self.json(0, "selftest")
        self.assertEqual((found["passed"], found["failed"]), (30, 0))
        self.assertRegex(" ".join(found["notes"]), "No Vulkan driver.*general, landscape")
        self.assertIn("No Vulkan driver", self.cameo(1, "selftest", "-d", "0").stderr)


class Bench(CommandTest):
    def test_times_each_layer_with_timestamps(self):
        (device,) = self.json(0, "bench", "-r", "1", "-d", "llvmpipe", "landscape")["devices"]
        (model,) = device["models"]
        self.assertEqual(model["macs"], self.json(0, "inspect", "landscape")["macs"])
        # Nine gates, three enlargements and the last copy are fused.
        self.assertEqual(model["dispatches"], len(model["layers"]) - 13)
        self.assertTrue(all(layer["ms"] > 0 for layer in model["layers"]))

    def test_counts_a_gpus_work_in_both_precisions(self):
        found = [self.json(0, "bench", "-r", "2", "-d", "llvmpipe", "-p", name, "landscape")
                 for name in ("fp32", "fp16")]
        self.assertEqual([each["precision"] for each in found], ["fp32", "fp16"])
        single, half = [each["devices"][0]["models"][0] for each in found]
        self.assertEqual(
            [single[name] for name in ("recordings", "recorded-dispatches", "submits")], [1, 0, 1])
        self.assertTrue(0 < single["barriers"] < single["dispatches"])
        self.assertTrue(0.8 < single["device-bytes"] / single["bytes"] < 1)
        self.assertTrue(0.5 < half["device-bytes"] / single["device-bytes"] < 0.7)

    def test_counts_a_gpus_work_for_each_stage(self):
        self.environment.update(CAMEO_MODEL_DIR="", XDG_DATA_HOME=".", XDG_DATA_DIRS=".")
        (device,) = self.json(0, "bench", "-r", "1", "-d", "llvmpipe")["devices"]
        composite, check = device["stages"]
        frame = 1920 * 1080 * 3 // 2
        self.assertGreater(composite["device-bytes"], 2 * frame)
        self.assertGreaterEqual(check["device-bytes"], frame)
        self.assertEqual(composite["recorded-dispatches"], composite["dispatches"])
        self.assertGreater(composite["barriers"], 0)
        self.assertEqual(composite["bus-bytes"], 0)
        self.assertGreater(check["bus-bytes"], 0)

    def test_times_each_stage(self):
        table = self.cameo(0, "bench", "-r", "1", "-d", "cpu", "--no-models").stdout
        self.assertRegex(table, r"(?s)detect +\d.*segment +\d.*RunProgram.*pose.*composite.*Blend"
                                r".*check.*job +\d")


class Portable(CommandTest):
    def test_needs_only_the_loader_and_the_c_library(self):
        headers = self.expect(0, "readelf", "-d", self.build / "tools/cameo-portable")
        needed = re.findall(r"NEEDED.*\[([^.]+)", headers)
        self.assertEqual({name for name in needed if not name.startswith("ld-")},
                         {"libvulkan", "libc", "libm"})

    def test_runs_the_same_kernels(self):
        self.remove_drivers()
        portable = {"program": "cameo-portable"}
        self.assertEqual(self.json(0, "devices", **portable)["cpu"]["instruction-sets"],
                         self.json(0, "devices")["cpu"]["instruction-sets"])
        self.assertEqual(self.json(0, "selftest", "landscape", **portable)["passed"], 32)
