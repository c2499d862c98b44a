"""Rerun a preset's recipe, and write its weights, its card and a `.keras` model.

python scripts/train.py interference_net                       into runs/interference_net
python scripts/train.py power_dnn_n32 --set subcarriers=48     the same class at another size
python scripts/train.py interference_net --ship                replaces the weights in the package
"""

import argparse
import ast
from pathlib import Path

from rrmzoo.cli.main import guarded
from rrmzoo.evaluation.cards import card_table, make_card, save_card
from rrmzoo.presets import registry
from rrmzoo.presets.preset import WEIGHTS_FILE


def setting(text: str) -> tuple[str, object]:
    """Parse NAME=NUMBER."""
    name, _, value = text.partition("=")
    try:
        return name, ast.literal_eval(value)
    except (SyntaxError, ValueError):
        return name, value


def run(args: argparse.Namespace) -> None:
    """Train, score and save."""
    preset = registry.get(args.preset, **dict(args.set))
    from rrmzoo.presets.recipes import save_weights, train

    folder = args.output or Path("runs") / preset.name
    if args.score_only:
        model = preset.build()
        model.load_weights(args.start or preset.folder / WEIGHTS_FILE)
    else:
        model = train(preset, folder, args.seed, args.scale, args.start)
    card = make_card(preset, model)
    model.update_card(**card)
    for target in (folder, preset.folder) if args.ship else (folder,):
        save_weights(model, target)
        save_card(card, target)
    model.save(folder / f"{preset.name}.keras")
    print(card_table(card))
    print(f"wrote {folder / preset.name}.keras")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("preset")
    parser.add_argument("-o", "--output", type=Path, help="a folder; default runs/PRESET")
    parser.add_argument("--set", type=setting, nargs="+", default=[], metavar="NAME=VALUE")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--scale", type=float, default=1.0, help="multiplies the training steps")
    parser.add_argument("--start", type=Path, help="a checkpoint's weights file to go on from")
    parser.add_argument("--score-only", action="store_true", help="write the card; do not train")
    parser.add_argument("--ship", action="store_true", help="also replace the package's preset")
    raise SystemExit(guarded(run, parser.parse_args()))
