"""From the flags that several commands share to a task, read options and a model."""

from argparse import Namespace
from collections.abc import Sequence
from dataclasses import dataclass, fields, replace

from model_store.adaptation.request import SAMPLE_SENTENCES, adapt, distil, reference
from model_store.errors import ConfigError
from model_store.files import absolute, is_local
from model_store.progress import Progress
from model_store.runtime.tagger import Tagger
from model_store.store.manifest import StoredModel
from model_store.store.store import ModelStore, cache_url, content_address, pin, pinned
from model_store.tasks.task import Task, load_task
from pipeline.cli.console import progress_bars
from transforms.read.options import ReadOptions
from transforms.read.sample import sample_sentences


def read_options(args: Namespace) -> ReadOptions:
    given = dict(vars(args))
    given["keep_fields"] = tuple(given.get("keep_field") or ())
    names = (field.name for field in fields(ReadOptions))
    return ReadOptions(**{name: given[name] for name in names if given.get(name) is not None})


@dataclass(frozen=True)
class Choice:
    """The model that the flags ask for, which may still have to be made."""

    store: ModelStore
    origin: Task | StoredModel
    device: str
    corpus: Sequence[str]
    """Patterns of documents to learn from."""
    read: ReadOptions
    fast: bool
    exclude: Sequence[str] = ()

    @classmethod
    def of(cls, args: Namespace, corpus: Sequence[str] | None = None) -> "Choice":
        """Check the flags, and read the task. Nothing slow happens yet."""
        if bool(args.task) == bool(args.model):
            raise ConfigError("give either --task FILE or --model REF.")
        fast, store = getattr(args, "fast", False), ModelStore(args.store)
        if fast and not corpus:
            raise ConfigError("--fast needs text to distil on: add --unlabelled GLOB.")
        if args.model and (args.base or (corpus and not fast)):
            raise ConfigError(
                "a --model is adapted already. Use --task to change its base or learn."
            )
        origin: Task | StoredModel
        if args.model:
            origin = _stored(store, args.model)
        else:
            origin = load_task(args.task)
            origin = replace(origin, base=args.base or origin.base)
            reference(origin)
        read = read_options(args) if corpus else ReadOptions()
        return cls(store, origin, args.device, [absolute(p) for p in corpus or ()], read, fast)

    @property
    def _key(self) -> str:
        """The model's reference; with a corpus, the name under which that is remembered."""
        ref = reference(self.origin) if isinstance(self.origin, Task) else self.origin.ref
        if not self.corpus:
            return ref
        return content_address([ref, sorted(self.corpus), self.read.text_field, self.fast])

    def existing(self) -> StoredModel | None:
        """The model, if no work is needed. One learned from a corpus stays when that changes."""
        if self.corpus:
            return pinned(self.store, self._key)
        if isinstance(self.origin, StoredModel):
            return self.origin
        return self.store.find(self._key) or _cached(self.store, self._key)

    def expected_ref(self) -> str:
        return "one still to be learned" if self.corpus else self._key

    def sample(self) -> list[str]:
        if not self.corpus:
            return []
        return sample_sentences(self.corpus, self.read, SAMPLE_SENTENCES, exclude=self.exclude)

    def make(self, progress: Progress, *, remember: bool = False) -> StoredModel:
        """Adapt and distil as far as the store does not hold the results already."""
        sample, model = self.sample(), self.origin
        if isinstance(model, Task):
            model = adapt(
                model, store=self.store, unlabelled=sample, device=self.device, progress=progress
            )
        if self.fast:
            model = distil(model, sample, store=self.store, device=self.device, progress=progress)
        if self.corpus and remember:
            pin(self.store, self._key, model)
        return model


def _cached(store: ModelStore, ref: str) -> StoredModel | None:
    """What was tried out on this machine need not be adapted again for a remote store."""
    return None if is_local(store.url) else ModelStore(cache_url()).find(ref)


def _stored(store: ModelStore, ref: str) -> StoredModel:
    try:
        return store.get(ref)
    except ConfigError:
        if cached := _cached(store, ref):
            return cached
        raise


def chosen_tagger(args: Namespace, choice: Choice, *, min_score: float | None) -> Tagger:
    with progress_bars() as progress:
        model = choice.make(progress)
    return Tagger(model, device=args.device, min_score=min_score, runtime=args.runtime)
