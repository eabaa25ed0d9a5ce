"""tools/setup with stand-ins for the package manager, so that nothing is installed."""
from tests.scripts import ROOT, ScriptTest

SETUP = ROOT / "tools" / "setup"


class SetupTest(ScriptTest):
    def setUp(self) -> None:
        super().setUp()
        self.hide_programs({"apt-get", "dpkg-query", "sudo"})
        self.environment.pop("CAMEO_SKIP_PACKAGES", None)
        self.environment["CAMEO_BUILD_DIR"] = str(self.folder)


class Elsewhere(SetupTest):
    def test_lists_the_packages_and_the_way_on(self) -> None:
        self.assertRegex(self.expect(1, SETUP, "run"),
                         "not a Debian system.*CAMEO_SKIP_PACKAGES=1.* libhwy-dev")
        self.environment["CAMEO_SKIP_PACKAGES"] = "1"
        self.assertEqual(self.expect(0, SETUP, "run"), "")

    def test_refuses_an_unknown_group(self) -> None:
        self.assertIn("no group everything", self.expect(2, SETUP, "everything"))


class OnDebian(SetupTest):
    def setUp(self) -> None:
        super().setUp()
        self.fake_program("id", "echo 0")
        self.fake_program("apt-get")
        self.fake_program("dpkg-query", 'case "$*" in *glslc) exit 1;; '
                          '*libgtest-dev) echo "<not-installed>";; *) echo "<installed>";; esac')

    def test_updates_and_installs_only_what_is_missing(self) -> None:
        self.expect(0, SETUP, "test")
        self.assertEqual(self.calls_of("apt-get"), [
            "-q update", "-q install -y --no-install-recommends glslc libgtest-dev"])

    def test_leaves_a_complete_system_alone(self) -> None:
        self.expect(0, SETUP, "lint")
        self.assertEqual(self.calls_of("apt-get"), [])

    def test_uses_sudo_for_other_users(self) -> None:
        self.fake_program("id", "echo 1000")
        self.assertIn("Run this as root", self.expect(1, SETUP, "run"))
        self.fake_program("sudo", 'exec "$@"')
        self.expect(0, SETUP, "run")
        self.assertEqual(len(self.calls_of("sudo")), 2)
        self.assertEqual(len(self.calls_of("apt-get")), 2)

    def test_reports_a_failed_installation(self) -> None:
        self.fake_program("apt-get", "exit 100")
        self.assertIn("could not install: glslc", self.expect(1, SETUP, "run"))

    def offer_picture(self, picture: bytes) -> None:
        """The download works only after an update, as on a machine without package lists."""
        data = self.home / "contents" / "data"
        data.mkdir(parents=True)
        (data / "astronaut.png").write_bytes(picture)
        self.fake_program("apt-get", 'grep -q update "$0.calls" || exit 100\n'
                          'case "$*" in *download*) touch python3-skimage_1_all.deb;; esac')
        self.fake_program("dpkg-deb", f'tar -c -C "{data.parent}" .')

    def test_unpacks_the_picture_once(self) -> None:
        picture = self.path_from("CAMEO_TEST_ASTRONAUT").read_bytes()
        self.offer_picture(picture)
        self.expect(0, SETUP, "astronaut")
        self.expect(0, SETUP, "astronaut")
        self.assert_holds(self.folder / "unpacked", ["astronaut.png"])
        self.assertTrue((self.folder / "unpacked" / "astronaut.png").read_bytes() == picture)
        self.assertEqual(len(self.calls_of("dpkg-deb")), 1)

    def test_discards_another_picture(self) -> None:
        self.offer_picture(b"somebody else")
        self.assertIn("SHA-256", self.expect(1, SETUP, "astronaut"))
        self.assert_holds(self.folder / "unpacked", [])
