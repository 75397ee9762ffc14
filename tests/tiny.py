"""A tiny encoder and a made-up corpus that it can learn in seconds."""

import json
import random
import string
from pathlib import Path

import yaml

NAMES = {
    "person": ["Ada", "Boris", "Clara", "Dmitri", "Ada Lovell", "Boris Quill"],
    "city": ["Berlin", "Lima", "Oslo", "Cairo", "Port Louis"],
}
PLAIN = "the a of in met saw left went to from and rain fell then we it was quiet".split()  # noqa: SIM905
TASK = {
    "name": "tiny",
    "types": {"person": "person", "city": "city"},
    "examples": [
        "[Ada](person) went to [Berlin](city).",
        "we met [Boris Quill](person) in [Port Louis](city), then it was quiet.",
        "the rain fell.",
    ],
}


def labelled_sentence(rng):
    tokens, spans = [], []
    for _ in range(rng.randint(2, 14)):
        if rng.random() < 0.25:
            label = rng.choice(sorted(NAMES))
            words = rng.choice(NAMES[label]).split()
            spans.append([len(tokens), len(tokens) + len(words), label])
            tokens += words
        else:
            tokens.append(rng.choice([*PLAIN, ",", "?", "42"]))
    return {"tokens": [*tokens, "."], "spans": spans}


def prose(seed, sentences=3):
    rng = random.Random(seed)
    parts = (" ".join(labelled_sentence(rng)["tokens"][:-1]) for _ in range(sentences))
    return " ".join(f"Then {part} left." for part in parts)


def write_encoder(folder):
    import torch
    from tokenizers import Tokenizer, models, normalizers, pre_tokenizers, processors
    from transformers import BertConfig, BertModel, PreTrainedTokenizerFast

    words = [word.lower() for names in NAMES.values() for name in names for word in name.split()]
    letters = string.ascii_lowercase + string.digits
    pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", *words, *PLAIN, *NAMES]
    pieces += ["other", "example", "none"]
    pieces += [*letters, *string.punctuation, *(f"##{letter}" for letter in letters)]
    vocabulary = {piece: index for index, piece in enumerate(dict.fromkeys(pieces))}
    tokenizer = Tokenizer(models.WordPiece(vocabulary, unk_token="[UNK]"))
    tokenizer.normalizer = normalizers.BertNormalizer()
    tokenizer.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
    tokenizer.post_processor = processors.BertProcessing(("[SEP]", 3), ("[CLS]", 2))
    specials = {f"{name}_token": f"[{name.upper()}]" for name in ("pad", "unk", "cls", "sep")}
    PreTrainedTokenizerFast(tokenizer_object=tokenizer, **specials).save_pretrained(folder)
    torch.manual_seed(0)
    config = BertConfig(
        vocab_size=len(vocabulary),
        hidden_size=32,
        num_hidden_layers=1,
        num_attention_heads=2,
        intermediate_size=32,
        max_position_embeddings=192,
    )
    model = BertModel(config)
    model.embeddings.word_embeddings.weight.data *= 10
    model.save_pretrained(folder)


def write_recipe(folder, sentences=600, **changes):
    """A recipe with its encoder and data, all in `folder`."""
    folder.mkdir(parents=True, exist_ok=True)
    write_encoder(folder / "encoder")
    rng = random.Random(0)
    lines = (json.dumps(labelled_sentence(rng)) + "\n" for _ in range(sentences))
    (folder / "source.jsonl").write_text("".join(lines))
    training = {"epochs": 3, "batch_pieces": 160, "rate": 4e-3, "head_rate": 4e-3}
    training |= {"with_examples": 0.5}
    recipe = {
        "name": "tiny",
        "encoder": str(folder / "encoder"),
        "sources": [{"file": "source.jsonl"}],
        "adaptation": {"steps": 6, "self_training_steps": 6},
        **changes,
        "training": training | changes.get("training", {}),
    }
    (folder / "recipe.yaml").write_text(yaml.safe_dump(recipe))
    return folder / "recipe.yaml"


def write_task(folder):
    """Train the tiny base, and write a task on it."""
    from model_store.training.train import train

    train(str(write_recipe(folder)), str(folder / "base"), device="cpu")
    path = Path(folder, "task.yaml")
    path.write_text(yaml.safe_dump(TASK | {"base": str(folder / "base")}))
    return path
