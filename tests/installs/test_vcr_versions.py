"""Moving a suite over, with the packages that cannot share our own environment."""

import os
import subprocess

import pytest

from support import ROOT

pytestmark = pytest.mark.installs


@pytest.mark.parametrize("vcrpy", ["vcrpy==8.3.*", "vcrpy>=10"])
def test_both_plugins_and_litellm(new_environment, vcrpy):
    others = ["pytest-recording", "pytest-vcr", "pytest-xdist", "google-genai", "litellm"]
    others += ["pytest-socket", "trio", "aiodns"]
    programs = new_environment("--compile-bytecode", "--editable", ROOT, vcrpy, *others)
    # pytest-recording refuses to start beside pytest-vcr, so each inner run names the one that it wants.
    environment = os.environ | {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    command = [programs / "pytest", "-q", "-p", "xdist", "-n2", "tests/plugin/test_vcr_suites.py"]
    command.append("tests/plugin/test_vcr_configurations.py")
    done = subprocess.run(command, cwd=ROOT, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    assert "skipped" not in done.stdout
