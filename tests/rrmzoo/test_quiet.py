import os
import subprocess
import sys

import pytest

from rrmzoo.quiet import logs_hidden

SCRIPT = """
import rrmzoo
problem = rrmzoo.generate("single-link", samples=20, subcarriers=4)
model = rrmzoo.models.PowerDNN(4, depth=1, width=4)
rrmzoo.export(rrmzoo.finetune(model, problem, steps=1, verbose=False), "model.tflite")
"""


def test_a_script_shows_no_log_line(tmp_path):
    plain = {name: value for name, value in os.environ.items() if not name.startswith("TF_")}
    done = subprocess.run(
        [sys.executable, "-c", SCRIPT], cwd=tmp_path, env=plain, capture_output=True
    )
    assert (done.returncode, done.stderr) == (0, b"")


@pytest.mark.parametrize(("level", "shown"), [("3", "after"), ("0", "within after")])
def test_native_lines_show_only_if_asked_for(level, shown, monkeypatch, capfd):
    monkeypatch.setenv("TF_CPP_MIN_LOG_LEVEL", level)
    with logs_hidden():
        os.write(2, b"within ")
    os.write(2, b"after")
    assert capfd.readouterr().err == shown
