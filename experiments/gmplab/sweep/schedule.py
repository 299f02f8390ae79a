"""Which runs a study still lacks, a round at a time.

Everything follows from the study and from what the store holds, so a sweep that is killed at any
moment goes on where it was. Most studies need one round. A search needs one for each probe, and
repeats that go on until an interval is narrow need one for each look at the intervals.

A block is a set of points that run one seed, shuffled together. A native ratio is taken only
within a block, so a native point is not done with a seed until it has shared a block with each of
its baselines. Whatever lacks that goes into a new block, and takes its baselines along.
Runs of one block must be close in time, so a native block with a long pause in it is superseded
and run again.
"""

import itertools
import random
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from datetime import UTC, datetime, timedelta

from gmplab_analysis.values import Json, Value

from ..host.disturbance import DISTURBED_ATTEMPTS, most_retries
from ..store.gc_pause import gc_paused
from ..store.store import Block, EndedRun, Store
from ..study.model import Study
from ..study.points import Point
from .repeats import Repeats
from .task import Task

_RunsByProbe = Mapping[Value | None, EndedRun]

# Long enough to press Ctrl-C and give the command again, and less than many blocks take.
_LONGEST_PAUSE = timedelta(minutes=2)


class Schedule:
    """For the simulated points of a study, or for its native ones."""

    def __init__(
        self, study: Study, points: Sequence[Point], store: Store, blocks: list[Block]
    ) -> None:
        """`blocks` is all of the store's, and is kept up to date. Nothing is saved until asked."""
        self._study, self._store, self._all_blocks = study, store, blocks
        self.simulated = points[0].simulated
        self.kind = "simulated" if self.simulated else "native"
        self._points = {point.id: point for point in points}
        self._baselines = {} if self.simulated else _baselines(study, points)
        self._blocks = {
            block.id: block
            for block in blocks
            if block.simulated == self.simulated and block.seed in study.seeds
        }
        self._unsaved: dict[int, Block] = {}
        self._retries = 0 if self.simulated else most_retries()
        self.repeats = Repeats(study, points, self._blocks.values())
        # How many runs are superseded because the rest of their block would come too late.
        self.cut_by_a_pause = 0
        for block in filter(self._was_left_too_long, self._blocks.values()):
            self.cut_by_a_pause += sum(map(len, block.members.values()))
            self._drop(block, list(block.members))
        # While the sweep goes on: when each host last ended a run, the blocks that have waited too
        # long since they began, and the seeds that have been run again for that.
        self._last_ended: dict[str, datetime] = {}
        self._paused: set[int] = set()
        self._seeds_repeated: set[int] = set()

    def forget(self, is_spoilt: Callable[[EndedRun], bool]) -> None:
        """Supersedes the spoilt runs, so that they are made again. A search is redone whole."""
        for block in self._blocks.values():
            members = self._members(block)
            self._drop(block, [at for at, runs in members if any(map(is_spoilt, runs.values()))])

    @gc_paused()
    def known_tasks(self, hosts: Collection[str]) -> list[Task]:
        """The runs that are needed whatever the results are.

        A native block whose host is not among `hosts` cannot go on, so its remaining points move to
        a new block.
        """
        for block in self._blocks.values():
            if not self.simulated and block.host and block.host not in hosts:
                self._drop(block, [at for at, _ in self._unfinished(block)])
        return self._tasks()

    def next_round(self, hosts: Collection[str]) -> list[Task]:
        """The next runs, or none when all is done. The study must be the store's current one."""
        tasks = self.known_tasks(hosts)
        while not tasks and self.repeats.extend(self._store):
            tasks = self._tasks()
        return tasks

    def save(self) -> None:
        self._store.put_blocks(self._unsaved.values())
        self._unsaved.clear()

    def commit(self, task: Task, record: Json) -> None:
        # An attempt that was repeated is kept in a block without members, as a superseded run.
        disturbed = record.pop(DISTURBED_ATTEMPTS, [])
        runs = [(self._block_apart(task, each), task.point, each) for each in disturbed]
        runs.append((task.block, task.point, record))
        if search := self._study.search:
            from gmplab_analysis.measures.target import meets_target  # Imports NumPy.

            with self._study.source.blaming(("search", "measure")):
                for _, _, each in runs:
                    each["probe"] = {"value": task.probe, "met": meets_target(search, each)}
        self._store.add(runs)
        for _, _, each in runs:
            self._notice_a_pause(each["environment"])
        block = self._blocks[task.block]
        block.members[task.point.id][task.probe] = EndedRun.of(record)
        block.host = record["environment"]["host"]
        # Only once a block has ended are none of its runs under way. Each seed is repeated once,
        # or two sweeps that take turns at long runs would never end.
        paused = block.id in self._paused and block.seed not in self._seeds_repeated
        if paused and not any(self._unfinished(block)):
            self._seeds_repeated.add(block.seed)
            self._drop(block, list(block.members))
            self.save()

    def runs_left(self) -> int:
        """How many runs are known to remain. A search may end one probe sooner."""
        each = self._study.search.most_probes if self._study.search else 1
        unfinished = itertools.chain.from_iterable(map(self._unfinished, self._blocks.values()))
        return sum(each - len(runs) for _, runs in unfinished)

    def runs(self) -> Iterator[tuple[str, EndedRun]]:
        """Each run so far that belongs to the study, with its point."""
        for block in self._blocks.values():
            for at, runs in self._members(block):
                for run in runs.values():
                    yield at, run

    def _was_left_too_long(self, block: Block) -> bool:
        if not self._is_native_and_under_way(block):
            return False
        return datetime.now(UTC) - self._store.last_finished(block.id) > _LONGEST_PAUSE

    def _notice_a_pause(self, environment: Json) -> None:
        """Marks the host's open blocks as paused if it was suspended or waiting before this run."""
        host, ended = environment["host"], datetime.fromisoformat(environment["finished"])
        began = ended - timedelta(seconds=environment["elapsed_s"])
        if began - self._last_ended.get(host, began) > _LONGEST_PAUSE:
            under_way = filter(self._is_native_and_under_way, self._blocks.values())
            self._paused.update(block.id for block in under_way if block.host == host)
        self._last_ended[host] = ended

    def _is_native_and_under_way(self, block: Block) -> bool:
        return not self.simulated and any(block.members.values()) and any(self._unfinished(block))

    def _block_apart(self, task: Task, record: Json) -> int:
        number = self._next_number()
        block = Block(number, task.seed, self.simulated, host=record["environment"]["host"])
        self._all_blocks.append(block)
        self._store.put_blocks([block])
        return number

    def _next_number(self) -> int:
        return max((block.id for block in self._all_blocks), default=0) + 1

    def _tasks(self) -> list[Task]:
        by_seed = defaultdict(list)
        for block in self._blocks.values():
            by_seed[block.seed].append(block)
        numbers = itertools.count(self._next_number())
        tasks: list[Task] = []
        for seed, wanted in self.repeats.wanted():
            self._enrol(seed, wanted, by_seed[seed], numbers)
            for block in by_seed[seed]:
                tasks += self._shuffled(block)
        return tasks

    def _enrol(
        self, seed: int, wanted: Sequence[str], blocks: list[Block], numbers: Iterator[int]
    ) -> None:
        enrolled = set().union(*(block.members for block in blocks))
        apart = {(at, base) for at in wanted for base in self._baselines.get(at, ())}
        for members in (block.members for block in blocks):
            apart = {(at, base) for at, base in apart if at not in members or base not in members}
        enrolled.difference_update(at for at, _ in apart)
        lacking = [at for at in wanted if at not in enrolled]
        if not lacking:
            return
        block = next((block for block in blocks if not block.host), None)
        if not block:
            block = Block(next(numbers), seed, self.simulated)
            blocks.append(block)
            self._all_blocks.append(block)
            self._blocks[block.id] = block
        for at in lacking:
            block.members.update((each, {}) for each in (at, *self._baselines.get(at, ())))
        self._unsaved[block.id] = block

    def _shuffled(self, block: Block) -> list[Task]:
        """The block's remaining runs in a seeded random order, so that drift favours no point."""
        left = dict(self._unfinished(block))
        if not left:
            return []
        order = [at for at in self._points if at in block.members]
        random.Random(block.seed).shuffle(order)
        return [
            Task(
                self._points[at],
                block.seed,
                block.id,
                self._study.limits,
                self._probe(left[at]),
                block.host,
                self._retries,
            )
            for at in order
            if at in left
        ]

    def _members(self, block: Block) -> Iterator[tuple[str, _RunsByProbe]]:
        return ((at, runs) for at, runs in block.members.items() if at in self._points)

    def _unfinished(self, block: Block) -> Iterator[tuple[str, _RunsByProbe]]:
        searching = self._study.search is not None
        for at, runs in self._members(block):
            if not runs or (searching and self._probe(runs) is not None):
                yield at, runs

    def _probe(self, runs: _RunsByProbe) -> Value | None:
        if not self._study.search:
            return None
        tried = {value: run.met for value, run in runs.items() if value is not None}
        return self._study.search.next_value(tried)

    def _drop(self, block: Block, ids: Sequence[str]) -> None:
        for at in ids:
            del block.members[at]
            self._unsaved[block.id] = block


def _baselines(study: Study, points: Sequence[Point]) -> dict[str, list[str]]:
    """For each point, the points that a figure or table may use as its baseline."""
    baselines: dict[str, list[str]] = defaultdict(list)
    for axis, labels in study.baselines.items():
        lines: defaultdict[tuple[Value, ...], dict[Value, str]] = defaultdict(dict)
        for point in points:
            others = tuple(label for at, label in point.axes.items() if at != axis)
            lines[others][point.axes[axis]] = point.id
        for line in lines.values():
            bases = {line[label] for label in labels if label in line}
            for at in line.values():
                baselines[at] += bases - {at}
    return baselines
