import subprocess
import sys

import pytest


@pytest.fixture
def new_environment(tmp_path):
    """Installs the requirements in a fresh virtual environment, and gives the folder of its programs."""

    def install(*requirements):
        uv, folder = [sys.executable, "-m", "uv", "--quiet"], tmp_path / "venv"
        subprocess.run([*uv, "venv", "--python", sys.executable, folder], check=True)
        subprocess.run([*uv, "pip", "install", "--python", folder, *requirements], check=True, cwd=tmp_path)
        return folder / "bin"

    return install
