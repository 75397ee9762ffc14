"""fewtag report"""

from argparse import Namespace

from model_store.files import write_whole
from pipeline.answers.report import render_report


def run(args: Namespace) -> None:
    write_whole(args.output, render_report(args.dir).encode())
    print(args.output)
