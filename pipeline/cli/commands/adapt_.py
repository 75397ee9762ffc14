"""fewtag adapt"""

from argparse import Namespace

from model_store.runtime.device import resolve_device
from pipeline.cli.choose_model import Choice
from pipeline.cli.console import progress_bars


def run(args: Namespace) -> None:
    choice = Choice.of(args, args.unlabelled)
    resolve_device(args.device)
    with progress_bars() as progress:
        model = choice.make(progress, remember=True)
    print(model.ref)
