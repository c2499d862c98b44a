"""The main job in about a minute: generate, compare, plot, fine-tune and export.

python scripts/demo.py FOLDER
"""

import shlex
import sys
from contextlib import chdir
from pathlib import Path

from rrmzoo.cli.main import main

COMMANDS = (
    "generate ad-hoc -o site.npz --samples 4000 --links 12 --spacing 40 --shadowing-db 8",
    "compare site.npz --plot comparison.png",
    "finetune interference_net site.npz -o site.keras --minutes 0.5",
    "export site.keras -o site_model",
)

if __name__ == "__main__":
    folder = Path(sys.argv[1] if len(sys.argv) > 1 else "demo")
    folder.mkdir(parents=True, exist_ok=True)
    with chdir(folder):
        for command in COMMANDS:
            print(f"\n$ rrmzoo {command}", flush=True)
            if status := main(shlex.split(command)):
                raise SystemExit(status)
    print(f"\nThe channels, the plot and the models are in {folder}/")
