"""fewtag train"""

from argparse import Namespace

from model_store.training.train import train
from pipeline.cli.console import progress_bars


def run(args: Namespace) -> None:
    with progress_bars() as progress:
        folder = train(
            args.recipe, args.output, data=args.data, device=args.device, progress=progress
        )
    print(folder)
