"""Few-NERD episodes: F1 pooled over as many as fit in the given time."""

import argparse
import random
import time
from collections.abc import Iterator

from model_store.scoring.episodes import Episode, read_episodes, sample_episode, score_episode
from model_store.scoring.f1 import Counts
from model_store.tasks.labelled import read_labelled
from model_store.tasks.yaml_file import YamlFile
from model_store.training.recipe import TypeNames


def episodes(args: argparse.Namespace) -> Iterator[Episode]:
    if args.official:
        yield from read_episodes(args.file)
        return
    pool, rng = read_labelled(args.file, where={"part": "test"}), random.Random(0)
    while True:
        yield sample_episode(pool, ways=args.ways, shots=args.shots, rng=rng)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", help="Few-NERD's sentences, of which the test part is sampled")
    parser.add_argument("--base", required=True, help="trained by recipes/fewnerd-inter.yaml")
    parser.add_argument("--official", action="store_true", help="the file holds episodes")
    parser.add_argument("--method")
    parser.add_argument("--ways", type=int, default=5)
    parser.add_argument("--shots", type=int, default=1)
    parser.add_argument("--minutes", type=float, default=30)
    args = parser.parse_args()
    known = YamlFile("recipes/type_names.yaml").validate(TypeNames).names
    names = {label: ways[0] for label, ways in known.items()}
    deadline, counts = time.monotonic() + 60 * args.minutes, []
    for episode in episodes(args):
        counts.append(score_episode(episode, names=names, base=args.base, method=args.method))
        if time.monotonic() > deadline:
            break
    print(f"F1 {100 * sum(counts, Counts()).f1:.1f} over {len(counts)} episodes")


if __name__ == "__main__":
    main()
