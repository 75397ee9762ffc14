"""Comparing the input with the output's ledger, to find what has to be done."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from hashlib import blake2b
from typing import Any

from model_store.store.store import content_address
from pipeline.runs.job import Job
from transforms.read.listing import Source, list_sources
from transforms.write.output import LEDGER, Output, Part, State
from transforms.write.run_record import SourceCounts

_SMALL_PART_BYTES = 8_000_000
_MERGED_PART_BYTES = 32_000_000
_SMALL_PARTS_TOLERATED = 24


@dataclass(frozen=True)
class Rewrite:
    """Published parts to merge into one, without the rows of the `dropped` sources."""

    parts: list[Part]
    dropped: frozenset[str]


@dataclass
class Plan:
    """What a run will tag, keep, rewrite and drop."""

    previous: State
    published: set[str]
    settings: dict[str, Any]
    retag_reasons: list[str]
    new: list[Source] = field(default_factory=list)
    changed: list[Source] = field(default_factory=list)
    unchanged: int = 0
    pruned: list[str] = field(default_factory=list)
    absent: list[str] = field(default_factory=list)
    keep: list[Part] = field(default_factory=list)
    rewrites: list[Rewrite] = field(default_factory=list)

    @property
    def counts(self) -> SourceCounts:
        return SourceCounts(
            new=len(self.new),
            changed=len(self.changed),
            unchanged=self.unchanged,
            pruned=len(self.pruned),
            absent=len(self.absent),
        )


def source_version(source: Source, settings_digest: str) -> str:
    """Equal versions give equal rows. The name is part of it, because ids are made from it."""
    content = ascii((source.name, source.size, source.stamp, settings_digest))
    return blake2b(content.encode(), digest_size=10).hexdigest()


def _retag_reasons(previous: State, settings: Mapping[str, Any], *, full: bool) -> list[str]:
    if full:
        return ["--full was given"]
    before = previous.settings
    changed = [key for key, value in settings.items() if before and before.get(key) != value]
    if "model" in changed and "model_weights" in changed:
        changed.remove("model_weights")
    return [
        f"{key.replace('_', '-')} changed from {before.get(key)} to {settings[key]}"
        for key in changed
    ]


def _agreed(versions: Iterable[tuple[str, str]]) -> dict[str, str]:
    """A source that was split has a version only if all of its slices have the same."""
    agreed: dict[str, str] = {}
    for label, version in versions:
        agreed[label] = version if agreed.get(label, version) == version else ""
    return agreed


def _read_ledgers(output: Output, parts: Sequence[Part], present: set[str]) -> list[dict[str, str]]:
    """Each part's sources and their versions. Those of a part that lost a file have none."""

    def read(part: Part) -> dict[str, str]:
        if part.files[LEDGER] not in present:
            return {}
        is_whole = present.issuperset(part.files.values())
        rows = (row for batch in output.batches(part.files[LEDGER]) for row in batch.to_pylist())
        return _agreed((row["source"], row["version"] * is_whole) for row in rows)

    with ThreadPoolExecutor(8) as pool:
        return list(pool.map(read, parts))


def _merged(parts: Sequence[tuple[Part, set[str]]]) -> Iterator[Rewrite]:
    group: list[Part] = []
    dropped: set[str] = set()
    for index, (part, stale) in enumerate(parts, 1):
        group.append(part)
        dropped |= stale
        if index == len(parts) or sum(held.n_bytes for held in group) >= _MERGED_PART_BYTES:
            yield Rewrite(group, frozenset(dropped))
            group, dropped = [], set()


def _sort_parts(plan: Plan, ledgers: Sequence[Mapping[str, str]], columns: list[str]) -> None:
    """Decide for each published part whether it stays, is rewritten, or goes."""
    dropped = {*(source.label for source in plan.changed), *plan.pruned}
    rewrite: list[tuple[Part, set[str]]] = []
    for part, ledger in zip(plan.previous.parts, ledgers, strict=True):
        stale = dropped.intersection(ledger)
        if len(stale) == len(ledger) or not plan.published.issuperset(part.files.values()):
            continue
        if stale or columns != plan.previous.document_columns:
            rewrite.append((part, stale))
        else:
            plan.keep.append(part)
    # Every night adds a few small files. Merging them now and then keeps the folders quick to read.
    small = [part for part in plan.keep if part.n_bytes < _SMALL_PART_BYTES]
    if len(small) > _SMALL_PARTS_TOLERATED and (plan.new or dropped):
        rewrite += [(part, set()) for part in small]
        plan.keep = [part for part in plan.keep if part.n_bytes >= _SMALL_PART_BYTES]
    plan.rewrites = list(_merged(rewrite))


def make_plan(job: Job, settings: dict[str, Any]) -> Plan:
    """Plan a run. This writes nothing, and reads no source."""
    previous, published = job.output.state(), job.output.published()
    job.output.check_owned(previous, published)
    plan = Plan(previous, published, settings, _retag_reasons(previous, settings, full=job.full))
    ledgers = _read_ledgers(job.output, previous.parts, published)
    if is_lost := not all(ledgers):
        plan.retag_reasons.append("a file of _fewtag/sources is missing")
    stored = _agreed(entry for ledger in ledgers for entry in ledger.items())
    digest = content_address(settings)
    for source in list_sources(job.inputs, exclude=job.own_folders):
        known = stored.pop(source.label, None)
        if known is None:
            plan.new.append(source)
        elif job.full or is_lost or known != source_version(source, digest):
            plan.changed.append(source)
        else:
            plan.unchanged += 1
    (plan.pruned if job.prune else plan.absent).extend(sorted(stored))
    _sort_parts(plan, ledgers, job.schemas["documents"].names)
    return plan
