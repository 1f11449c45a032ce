"""A cassette recorded through one SDK answers the others."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.installs
HERE = Path(__file__).parent


def test_each_sdks_cassette_answers_every_other(server, upstream, new_environment, tmp_path):
    subprocess.run(["npm", "install", "--silent", "--prefix", tmp_path, "@google/genai"], check=True)
    clients = {
        "python": [sys.executable, HERE / "ask.py"],
        "older-python": [new_environment("google-genai==1.52.0") / "python", HERE / "ask.py"],
        "javascript": ["node", shutil.copy(HERE / "ask.mjs", tmp_path)],
    }

    def ask(command):
        return subprocess.run(command, env=os.environ | server.env, stdout=subprocess.PIPE, text=True).stdout

    upstream.reply(when={"text": "city"}, json={"city_name": "Oslo"})
    upstream.reply(thought="Hm.", text="Hi.", times="always", when={"text": "Hello"})
    upstream.reply(text="Hi again.", when={"text": "Again"})
    for name, recorder in clients.items():
        server.load(tmp_path / f"{name}.yaml", record="once", upstream=upstream.url)
        ask(recorder)
        for player in clients.values():
            server.load(tmp_path / f"{name}.yaml", repeat=False)
            assert ask(player) == '{"city_name":"Oslo"}\nHi.\nHi again.\n', (name, player)
            assert server.outcomes == {"replayed": 3}
