"""Adapt a model to a file's channels: the same as `rrmzoo finetune`."""

import sys

from rrmzoo.cli.main import main

if __name__ == "__main__":
    raise SystemExit(main(["finetune", *sys.argv[1:]]))
