"""The main job in about two minutes: compare, fine-tune on an objective of one's own, and export.

python scripts/demo.py FOLDER
"""

import shlex
import sys
from contextlib import chdir
from pathlib import Path

from rrmzoo.cli.main import main

OBJECTIVE = """\
def satisfaction(xp, rates, power):
    return xp.sum(xp.tanh(rates / 2) - power, axis=-1)
"""
OWN = "--objective mine:satisfaction"
COMMANDS = (
    "generate umi -o site.npz --samples 10000",
    "generate umi -o test.npz --samples 300 --seed 1",
    "compare test.npz --plot sum_rate.png",
    f"finetune graph_net site.npz {OWN} -o site.keras --minutes 1",
    f"compare test.npz {OWN} --methods equal_power solve site.keras --cdf rates.png",
    "export site.keras -o site_model",
)

if __name__ == "__main__":
    folder = Path(sys.argv[1] if len(sys.argv) > 1 else "demo")
    folder.mkdir(parents=True, exist_ok=True)
    with chdir(folder):
        Path("mine.py").write_text(OBJECTIVE, encoding="utf-8")
        print(f"$ cat mine.py\n{OBJECTIVE}")
        for command in COMMANDS:
            print(f"\n$ rrmzoo {command}", flush=True)
            if status := main(shlex.split(command)):
                raise SystemExit(status)
    print(f"\nThe channels, the plots and the models are in {folder}/")
