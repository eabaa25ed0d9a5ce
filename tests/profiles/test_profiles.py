"""A software driver that poses as real hardware. tests/profiles/run gives it all element tests."""
import json
import re
import struct
import subprocess

from tests.pipelines.videos import VideoTest

PROFILES = ("v3dv", "anv", "anv-atom", "radv-apu", "nvidia")
LOCAL, CACHED = 1, 8


class ProfileTest(VideoTest):
    def setUp(self):
        super().setUp()
        self.use_built_plugin()
        self.environment.update(
            LD_PRELOAD=str(self.build / "tests/profiles/libprofile.so"), CAMEO_TEST_PROFILE="anv",
            VK_ICD_FILENAMES=self.environment["VK_ICD_FILENAMES"].split(":")[0])


class Memory(ProfileTest):
    def job(self, backend):
        self.printed = self.launch(
            f"{self.astronaut(3)} ! videoscale ! video/x-raw,format=NV12,width=128,height=128 "
            f"! cameoimport {backend} ! cameosegment zoom=false {backend} ! cameocomposite "
            f"{backend} ! cameocheck action=error checks=mask-invalid ! filesink location=frames")
        return (self.folder / "frames").read_bytes()

    def test_each_profile_gives_the_cpus_picture(self):
        expected = self.job("backend=cpu")
        for profile in PROFILES:
            self.environment["CAMEO_TEST_PROFILE"] = profile
            actual = self.job("backend=vulkan")
            self.assertEqual(len(actual), 3 * 128 * 192)
            self.assertLessEqual(max(abs(a - b) for a, b in zip(actual, expected)), 2, profile)

    def test_an_apu_keeps_tensors_in_its_own_memory_and_frames_in_the_hosts(self):
        self.environment.update(CAMEO_TEST_PROFILE="radv-apu", CAMEO_TEST_LOG="memory")
        self.job("backend=vulkan")
        flags = {int(size): int(bits)
                 for size, bits in re.findall(r"Allocated (\d+) with (\d+)", self.printed)}
        self.assertEqual(flags[max(flags)], LOCAL)  # The network's arena.
        self.assertEqual(flags[128 * 192] & (LOCAL | CACHED), CACHED)

    def test_no_decoder_is_offered_uncached_memory(self):
        self.launch("videotestsrc num-buffers=9 ! x264enc ! filesink location=clip.h264")
        self.environment["GST_DEBUG"] = "cameoimport:4"
        for profile, path in (("v3dv", "copy"), ("anv-atom", "pool")):
            self.environment["CAMEO_TEST_PROFILE"] = profile
            log = self.launch("filesrc location=clip.h264 ! h264parse ! avdec_h264 ! cameoimport "
                              "backend=vulkan ! cameocomposite bypass=true ! fakesink")
            self.assertEqual(re.findall(r"take the path (\S+)", log)[-1], path)

    def test_v3dv_imports_a_dma_buf_that_fills_its_pages(self):
        # The validation layer lies below the profile, and would refuse the 64 bytes that it adds.
        self.environment.update(CAMEO_TEST_PROFILE="v3dv", VK_INSTANCE_LAYERS="")
        self.assertIn("[  PASSED  ] 1 test", self.expect(
            0, self.build / "tests/elements/transfer/dmabuf_test",
            "--gtest_filter=*FillsItsPages*"))


class Automatic(ProfileTest):
    def setUp(self):
        super().setUp()
        self.environment.update(CAMEO_CACHE_DIR=str(self.folder / "cache"), GST_DEBUG="cameo:4")

    def run_on(self, element="cameocomposite bypass=true"):
        """Returns whether it has run on the GPU."""
        self.log = self.launch(f"videotestsrc num-buffers=2 ! {element} ! fakesink")
        return "llvmpipe" in re.findall(r"Running on (.*)", self.log)[-1]

    def devices(self):
        return json.loads(subprocess.run([self.build / "tools/cameo", "devices", "--json"],
                                         env=self.environment, check=True, timeout=300,
                                         stdout=subprocess.PIPE).stdout)

    def remember(self, words):
        checksum = 0xcbf29ce484222325
        for byte in words:
            checksum = (checksum ^ byte) * 0x100000001b3 % 2**64
        (file,) = (self.folder / "cache").glob("trial-*")
        file.write_bytes(struct.pack("<Q", checksum) + words)

    def test_a_slow_device_ends_on_the_cpu_without_a_warning(self):
        self.assertFalse(self.run_on())
        self.assertNotIn("WARNING", self.log)
        found = self.devices()
        trial = found["vulkan"][0]["trial"]
        self.assertEqual((trial["verdict"], found["auto"]["backend"]), ("slower", "cpu"))
        self.assertIn(trial["message"], self.log)  # The same figures, so they were remembered.
        for element in ("cameoimport mode=zero-copy", "cameosegment zoom=false precision=fp16"):
            self.assertTrue(self.run_on(element), element)

    def test_a_wrong_or_failing_device_ends_on_the_cpu_with_a_warning(self):
        for fault, cause in (("failing", "it fails"), ("wrong", "differs from the CPU's")):
            self.environment["CAMEO_TEST_FAULT"] = fault
            self.assertFalse(self.run_on())
            self.assertRegex(self.log, f"WARNING.*runs on the CPU.*{cause}")
            self.assertEqual(self.devices()["vulkan"][0]["trial"]["verdict"], fault)

    def test_a_faster_device_is_taken_and_a_damaged_record_is_made_anew(self):
        self.run_on()
        self.remember(b"0 0.001 0.004")
        self.assertTrue(self.run_on())
        self.assertEqual(self.devices()["auto"]["reason"],
                         "it is faster than the CPU, with 1.0 ms against 4.0")
        self.remember(b"nonsense")
        self.assertFalse(self.run_on())

    def test_with_a_read_only_root_there_is_one_trial_in_a_process(self):
        self.environment["CAMEO_CACHE_DIR"] = "/proc/nowhere"
        self.assertFalse(self.run_on("cameoimport ! cameocomposite bypass=true"))
        figures = re.findall(r"it is slower.*", self.log)
        self.assertEqual((len(figures), len(set(figures))), (2, 1))
