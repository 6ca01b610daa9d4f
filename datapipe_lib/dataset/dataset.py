"""`Dataset`, whose methods users chain. Each adds one stage to the pipeline, and runs nothing."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

import numpy as np

from datapipe_lib._helpers.arguments import function_argument
from datapipe_lib.dataset import (
    batching,
    caching,
    chaining,
    creating,
    display,
    joining,
    mapping,
    selecting,
    shuffling,
    skipping_errors,
    threads,
)
from datapipe_lib.dataset.run import Run
from datapipe_lib.dataset.stage import INFINITE_CARDINALITY, Stage, stage_of
from datapipe_lib.elements import Element, map_structure, to_element
from datapipe_lib.elements.values import to_leaf


class Dataset:
    """A pipeline that gives a stream of elements. Each loop over it is a new, lazy pass.

    >>> numbers = Dataset.range(10).repeat(2).shuffle(4, seed=42).batch(7)
    >>> print(*numbers)
    [1 4 2 3 5 0 6] [9 8 2 0 3 1 4] [5 7 9 6 7 8]
    """

    def __init__(self, stage: Stage) -> None:
        if not isinstance(stage, Stage):
            raise TypeError(
                f"Dataset: cannot be made straight from {stage!r:.60}. "
                "Write Dataset.from_tensor_slices(values)."
            )
        self.stage = stage

    # Where elements come from

    @staticmethod
    def from_tensor_slices(tensors: Any) -> Dataset:
        """Give the rows of an array, or of each array in a tuple or dict. A list is one array.

        For a pandas DataFrame, pass `dict(frame)`.
        The rows of a `RaggedTensor` are arrays. `batch` makes them ragged again, but not after a
        `map`: use `ragged_batch` there.

        >>> for name, age in Dataset.from_tensor_slices((["Ada", "Bob"], [36, 41])):
        ...     print(name, age)
        b'Ada' 36
        b'Bob' 41
        """
        return Dataset(creating.slices_stage(tensors))

    @staticmethod
    def from_tensors(tensors: Any) -> Dataset:
        """Give one element: all of `tensors`. For one element per row, see `from_tensor_slices`.

        >>> print(*Dataset.from_tensors([1, 2, 3]))
        [1 2 3]
        """
        return Dataset(creating.tensors_stage(tensors))

    @staticmethod
    def from_generator(
        generator: Callable[..., Iterable[Any]],
        output_types: Any = None,
        output_shapes: Any = None,
        args: Sequence[Any] | None = None,
        output_signature: Any = None,
    ) -> Dataset:
        """Give what `generator(*args)` yields. It is called again for each pass.

        Values are converted to, and checked against, `output_signature` or `output_types`.

        >>> def squares(stop):
        ...     yield from (n * n for n in range(stop))
        >>> spec = dp.TensorSpec([], "float32")
        >>> print(*Dataset.from_generator(squares, args=[4], output_signature=spec))
        0.0 1.0 4.0 9.0
        """
        spec = creating.declared_spec(output_types, output_shapes, output_signature)
        return Dataset(creating.generator_stage(generator, args, spec))

    @staticmethod
    def range(*args: int, output_type: Any = np.int64) -> Dataset:
        """Count, as Python's `range` does.

        >>> print(*Dataset.range(2, 11, 3))
        2 5 8
        """
        return Dataset(creating.range_stage(args, output_type))

    @staticmethod
    def counter(start: int = 0, step: int = 1, dtype: Any = np.int64) -> Dataset:
        """Count without end.

        >>> print(*Dataset.counter(10, 5).take(3))
        10 15 20
        """
        return Dataset(creating.counter_stage(start, step, dtype))

    @staticmethod
    def list_files(
        file_pattern: Any, shuffle: bool | None = None, seed: int | None = None
    ) -> Dataset:
        """Give the paths that match a pattern, or any of several. They are shuffled by default.

        >>> for name in ["b.csv", "a.csv", "notes.txt"]:
        ...     dp.io.write_file(name, "")
        >>> [path[-5:] for path in Dataset.list_files("*.csv", shuffle=False)]
        [b'a.csv', b'b.csv']
        """
        names = Dataset(creating.file_names_stage(file_pattern))
        return names.shuffle(len(names), seed) if shuffle is None or shuffle else names

    # Joining datasets

    @staticmethod
    def zip(*args: Any, datasets: Any = None) -> Dataset:
        """Read datasets side by side until the shortest ends. They may be in tuples and dicts.

        >>> for number, letter in Dataset.zip(Dataset.range(9), Dataset.from_tensors("a")):
        ...     print(number, letter)
        0 b'a'
        """
        if datasets is None:
            datasets = args[0] if len(args) == 1 else args
        return Dataset(joining.zip_stage(datasets))

    @staticmethod
    def sample_from_datasets(
        datasets: Sequence[Dataset],
        weights: Sequence[float] | None = None,
        seed: int | None = None,
        stop_on_empty_dataset: bool = False,
        rerandomize_each_iteration: bool | None = None,
    ) -> Dataset:
        """Take each element from one of `datasets`, chosen at random in proportion to `weights`.

        With a `seed`, every pass makes the same choices, unless `rerandomize_each_iteration`.

        >>> zeros, ones = (Dataset.from_tensors(digit).repeat() for digit in (0, 1))
        >>> mixed = Dataset.sample_from_datasets([zeros, ones], [0.8, 0.2], seed=1)
        >>> print(np.mean(list(mixed.take(2000))).round(1))
        0.2
        """
        return Dataset(
            joining.sample_stage(
                datasets, weights, seed, stop_on_empty_dataset, rerandomize_each_iteration
            )
        )

    @staticmethod
    def choose_from_datasets(
        datasets: Sequence[Dataset], choice_dataset: Dataset, stop_on_empty_dataset: bool = True
    ) -> Dataset:
        """Take each element from the dataset whose index comes next in `choice_dataset`.

        >>> parts = [Dataset.range(3), Dataset.range(10, 13)]
        >>> print(*Dataset.choose_from_datasets(parts, Dataset.from_tensor_slices([1, 1, 0])))
        10 11 0
        """
        return Dataset(joining.choose_stage(datasets, choice_dataset, bool(stop_on_empty_dataset)))

    def concatenate(self, dataset: Dataset) -> Dataset:
        """Give these elements, then those of `dataset`, which must have the same dtypes.

        >>> print(*Dataset.range(2).concatenate(Dataset.range(7, 9)))
        0 1 7 8
        """
        second = stage_of(dataset, "concatenate")
        return Dataset(joining.concatenate_stage(self.stage, second))

    def enumerate(self, start: int = 0) -> Dataset:
        """Pair each element with its number.

        >>> next(iter(Dataset.from_tensors("a").enumerate(start=1)))
        (np.int64(1), b'a')
        """
        return Dataset(joining.enumerate_stage(self.stage, start))

    # Calling a function on each element

    def map(
        self,
        map_func: Callable[..., Any],
        num_parallel_calls: int | None = None,
        deterministic: bool | None = None,
    ) -> Dataset:
        """Replace each element by `map_func(element)`. A tuple is passed as separate arguments.

        `num_parallel_calls` threads make the calls. The order is kept whatever `deterministic`
        says. `AUTOTUNE` starts threads only after three calls in a row take over 0.5 ms each. It
        then uses one for each core (at least 2, at most 16), and checks again every 1,000 calls.

        >>> print(*Dataset.range(4).map(lambda x: x * 10))
        0 10 20 30
        """
        return Dataset(mapping.map_stage(self.stage, map_func, num_parallel_calls))

    def scan(self, initial_state: Any, scan_func: Callable[[Any, Element], Any]) -> Dataset:
        """Like `map`, with a state: `state, output = scan_func(state, element)`.

        >>> print(*Dataset.range(5).scan(0, lambda total, x: (total + x, total + x)))
        0 1 3 6 10
        """
        return Dataset(mapping.scan_stage(self.stage, initial_state, scan_func))

    def filter(self, predicate: Callable[..., Any]) -> Dataset:
        """Keep the elements for which `predicate` returns `True`.

        >>> print(*Dataset.range(7).filter(lambda x: x % 3 == 0))
        0 3 6
        """
        return Dataset(selecting.filter_stage(self.stage, predicate))

    def take_while(self, predicate: Callable[..., Any]) -> Dataset:
        """Stop at the first element for which `predicate` returns `False`.

        >>> print(*Dataset.from_tensor_slices([1, 2, 9, 3]).take_while(lambda x: x < 5))
        1 2
        """
        return Dataset(selecting.take_while_stage(self.stage, predicate))

    def flat_map(self, map_func: Callable[..., Dataset]) -> Dataset:
        """Turn each element into a dataset, and give those one after another.

        >>> print(*Dataset.range(4).flat_map(Dataset.range))
        0 0 1 0 1 2
        """
        return Dataset(chaining.flat_map_stage(self.stage, map_func))

    def interleave(
        self,
        map_func: Callable[..., Dataset],
        cycle_length: int | None = None,
        block_length: int | None = None,
        num_parallel_calls: int | None = None,
        deterministic: bool | None = None,
    ) -> Dataset:
        """Like `flat_map`, but read `cycle_length` datasets (4) in turn, `block_length` (1) each.

        `num_parallel_calls` threads read ahead. The order is kept whatever `deterministic` says.
        With threads, twice `cycle_length` datasets are open, with up to two blocks of each in
        memory.

        >>> tens = Dataset.range(10, 40, 10)
        >>> print(*tens.interleave(lambda n: Dataset.range(n, n + 2), cycle_length=2))
        10 20 11 21 30 31
        """
        return Dataset(
            chaining.interleave_stage(
                self.stage, map_func, cycle_length, block_length, num_parallel_calls
            )
        )

    # Choosing and ordering elements

    def shuffle(
        self, buffer_size: int, seed: int | None = None, reshuffle_each_iteration: bool = True
    ) -> Dataset:
        """Give a random one of the next `buffer_size` elements, again and again.

        Only a buffer as large as the dataset allows every order. A seed gives TensorFlow's order.

        >>> print(*Dataset.range(10).shuffle(3, seed=42))
        0 3 4 2 1 5 8 6 7 9
        """
        return Dataset(
            shuffling.shuffle_stage(self.stage, buffer_size, seed, reshuffle_each_iteration)
        )

    def repeat(self, count: int | None = None) -> Dataset:
        """Make `count` passes, or go on for ever.

        >>> print(*Dataset.range(3).repeat(2))
        0 1 2 0 1 2
        """
        return Dataset(chaining.repeat_stage(self.stage, count))

    def take(self, count: int) -> Dataset:
        """Give only the first `count` elements, or all for -1.

        >>> print(*Dataset.range(10).take(3))
        0 1 2
        """
        return Dataset(selecting.take_stage(self.stage, count))

    def skip(self, count: int) -> Dataset:
        """Leave out the first `count` elements, or all for -1.

        >>> print(*Dataset.range(10).skip(7))
        7 8 9
        """
        return Dataset(selecting.skip_stage(self.stage, count))

    def shard(self, num_shards: int, index: int) -> Dataset:
        """Give every `num_shards`-th element, starting with number `index`.

        >>> print(*Dataset.range(10).shard(3, 1))
        1 4 7
        """
        return Dataset(selecting.shard_stage(self.stage, num_shards, index))

    def unique(self) -> Dataset:
        """Drop each integer or text that has come before. All different values stay in memory.

        >>> print(*Dataset.from_tensor_slices([3, 1, 3, 2, 1]).unique())
        3 1 2
        """
        return Dataset(selecting.unique_stage(self.stage))

    def rejection_resample(
        self,
        class_func: Callable[..., int],
        target_dist: Sequence[float],
        initial_dist: Sequence[float] | None = None,
        seed: int | None = None,
    ) -> Dataset:
        """Drop elements at random until the classes have the shares in `target_dist`.

        It gives `(class, element)` pairs. `initial_dist` has the shares of the input, if known.

        >>> labels = Dataset.from_tensor_slices([0] * 9 + [1]).repeat()
        >>> even = labels.rejection_resample(lambda y: y, [0.5, 0.5], [0.9, 0.1], seed=1)
        >>> print(np.mean([label for label, _ in even.take(1000)]).round(1))
        0.5
        """
        return Dataset(
            selecting.resample_stage(self.stage, class_func, target_dist, initial_dist, seed)
        )

    # Grouping elements

    def batch(
        self,
        batch_size: int,
        drop_remainder: bool = False,
        num_parallel_calls: int | None = None,
        deterministic: bool | None = None,
    ) -> Dataset:
        """Stack every `batch_size` elements. The last may be short, unless it is dropped.

        The last two arguments are TensorFlow's, and change nothing here.

        >>> print(*Dataset.range(7).batch(3))
        [0 1 2] [3 4 5] [6]
        """
        return Dataset(batching.batch_stage(self.stage, batch_size, bool(drop_remainder)))

    def padded_batch(
        self,
        batch_size: int,
        padded_shapes: Any = None,
        padding_values: Any = None,
        drop_remainder: bool = False,
    ) -> Dataset:
        """Batch elements of different lengths, padding them to the longest or to `padded_shapes`.

        >>> print(*Dataset.range(1, 4).map(np.arange).padded_batch(3, padding_values=-1))
        [[ 0 -1 -1]
         [ 0  1 -1]
         [ 0  1  2]]
        """
        return Dataset(
            batching.padded_batch_stage(
                self.stage, batch_size, padded_shapes, padding_values, bool(drop_remainder)
            )
        )

    def ragged_batch(self, batch_size: int, drop_remainder: bool = False) -> Dataset:
        """Batch arrays of different lengths as ragged tensors, without padding.

        An array whose shape is known to be fixed stays dense. After a `map`, no shape is known.

        >>> print(*Dataset.range(3).map(np.arange).ragged_batch(3))
        <RaggedTensor [[], [0], [0, 1]]>
        """
        return Dataset(batching.ragged_batch_stage(self.stage, batch_size, bool(drop_remainder)))

    def bucket_by_sequence_length(
        self,
        element_length_func: Callable[..., int],
        bucket_boundaries: Sequence[int],
        bucket_batch_sizes: Sequence[int],
        padded_shapes: Any = None,
        padding_values: Any = None,
        *,
        drop_remainder: bool = False,
    ) -> Dataset:
        """Like `padded_batch`, but batch elements of similar length together, to pad less.

        >>> rows = Dataset.from_tensor_slices([1, 8, 2, 9]).map(np.arange)
        >>> [batch.shape for batch in rows.bucket_by_sequence_length(len, [5], [2, 2])]
        [(2, 2), (2, 9)]
        """
        return Dataset(
            batching.bucket_stage(
                self.stage,
                element_length_func,
                bucket_boundaries,
                bucket_batch_sizes,
                padded_shapes,
                padding_values,
                bool(drop_remainder),
            )
        )

    def unbatch(self) -> Dataset:
        """Give the rows of each element, one by one.

        >>> print(*Dataset.range(5).batch(2).unbatch())
        0 1 2 3 4
        """
        return Dataset(batching.unbatch_stage(self.stage))

    def rebatch(self, batch_size: int | Sequence[int], drop_remainder: bool = False) -> Dataset:
        """Make batches of another size from these batches. A list of sizes is used in turn.

        >>> print(*Dataset.range(6).batch(4).rebatch(3))
        [0 1 2] [3 4 5]
        """
        return Dataset(batching.rebatch_stage(self.stage, batch_size, bool(drop_remainder)))

    def group_by_window(
        self,
        key_func: Callable[..., int],
        reduce_func: Callable[[Any, Dataset], Dataset],
        window_size: int | None = None,
        window_size_func: Callable[[Any], int] | None = None,
    ) -> Dataset:
        """Collect windows of elements with the same key, and give `reduce_func(key, window)`.

        >>> print(*Dataset.range(6).group_by_window(lambda x: x % 2, lambda _, w: w.batch(3), 3))
        [0 2 4] [1 3 5]
        """
        return Dataset(
            batching.group_by_window_stage(
                self.stage, key_func, reduce_func, window_size, window_size_func, Dataset
            )
        )

    def window(
        self, size: int, shift: int | None = None, stride: int = 1, drop_remainder: bool = False
    ) -> Dataset:
        """Give small datasets of `size` elements, one starting at every `shift`-th (`size`).

        >>> windows = Dataset.range(5).window(3, shift=1, drop_remainder=True)
        >>> print(*windows.flat_map(lambda window: window.batch(3)))
        [0 1 2] [1 2 3] [2 3 4]
        """
        return Dataset(
            batching.window_stage(self.stage, size, shift, stride, bool(drop_remainder), Dataset)
        )

    # How the work gets done

    def cache(self, filename: Any = "") -> Dataset:
        """Keep the first whole pass, in memory or in `filename` + ".dpcache", and give that again.

        A finished file is used whatever comes before it: delete it when the pipeline changes.

        >>> noise = Dataset.range(3).map(lambda _: dp.random.uniform()).cache()
        >>> list(noise) == list(noise)
        True
        """
        return Dataset(caching.cache_stage(self.stage, filename))

    def snapshot(self, path: Any, compression: str | None = "AUTO") -> Dataset:
        """Like `cache`, in a file in the folder `path`. A changed pipeline gets a new file.

        It notices a change of arguments, files, code or plain values that the code reads.
        `compression` is TensorFlow's, and changes nothing here.

        >>> noise = Dataset.range(3).map(lambda _: dp.random.uniform()).snapshot("snapshots")
        >>> list(noise) == list(noise)
        True
        """
        return Dataset(caching.snapshot_stage(self.stage, path))

    def save(self, path: Any, compression: str | None = None) -> None:
        """Write one pass into the folder `path`, for `Dataset.load`. TensorFlow cannot read it.

        >>> Dataset.range(3).save("numbers")
        >>> print(*Dataset.load("numbers"))
        0 1 2
        """
        caching.save(self.stage, path)

    @staticmethod
    def load(path: Any, element_spec: Any = None, compression: str | None = None) -> Dataset:
        """Give the elements that `save` wrote. The other arguments are not needed here.

        >>> Dataset.range(5).batch(2).save("batches")
        >>> len(Dataset.load("batches"))
        3
        """
        return Dataset(caching.load_stage(path))

    def prefetch(self, buffer_size: int) -> Dataset:
        """Have a thread prepare up to `buffer_size` elements while you work on this one.

        >>> print(*Dataset.range(4).prefetch(dp.AUTOTUNE))
        0 1 2 3
        """
        return Dataset(threads.prefetch_stage(self.stage, buffer_size))

    def ignore_errors(self, log_warning: bool = False) -> Dataset:
        """Carry on when a stage before this one fails, and report what was skipped on stderr.

        The first three errors and the total are reported, or every one with `log_warning`.

        >>> print(*Dataset.from_tensor_slices(["1", "two", "3"]).map(int).ignore_errors())
        1 3
        """
        return Dataset(skipping_errors.ignore_errors_stage(self.stage, log_warning))

    def apply(self, transformation_func: Callable[[Dataset], Dataset]) -> Dataset:
        """Call a function on the whole dataset, so that steps of your own fit into a chain.

        >>> print(*Dataset.range(5).apply(lambda numbers: numbers.skip(1).batch(2)))
        [1 2] [3 4]
        """
        function_argument("apply", "transformation_func", transformation_func)
        return Dataset(stage_of(transformation_func(self), "the result of apply's function"))

    # Reading

    def __iter__(self) -> Iterator[Element]:
        return Run(self.stage).start()

    def as_numpy_iterator(self) -> Iterator[Element]:
        """Start a pass. Elements are NumPy values already, so this is `iter(dataset)`.

        >>> next(Dataset.range(5).batch(2).as_numpy_iterator())
        array([0, 1])
        """
        return iter(self)

    def reduce(self, initial_state: Any, reduce_func: Callable[[Any, Element], Any]) -> Element:
        """Combine a whole pass into one value, with `state = reduce_func(state, element)`.

        >>> print(Dataset.range(5).reduce(0, lambda total, x: total + x))
        10
        """
        function_argument("reduce", "reduce_func", reduce_func)
        state = map_structure(to_leaf, initial_state)
        for element in self:
            state = to_element(reduce_func(state, element))
        return state

    # What is known without reading

    @property
    def element_spec(self) -> Element:
        """The structure, shapes and dtypes of an element. After a `map` they are unknown.

        >>> Dataset.range(5).batch(2).element_spec
        TensorSpec(shape=(None,), dtype=int64)
        """
        return self.stage.spec

    def cardinality(self) -> np.int64:
        """Give the number of elements, or `INFINITE_CARDINALITY` or `UNKNOWN_CARDINALITY`.

        >>> print(Dataset.range(7).batch(3).cardinality(), Dataset.range(7).repeat().cardinality())
        3 -1
        """
        return np.int64(self.stage.cardinality)

    def __len__(self) -> int:
        if self.stage.cardinality == INFINITE_CARDINALITY:
            raise TypeError("len: this dataset is endless. Give repeat a count, or use take.")
        if self.stage.cardinality < 0:
            raise TypeError(
                "len: the length is not known without reading, as after a filter or from a file. "
                "Count with sum(1 for _ in dataset)."
            )
        return self.stage.cardinality

    def __bool__(self) -> bool:
        return True

    def __repr__(self) -> str:
        return display.as_text(self.stage)

    def _repr_html_(self) -> str:
        return display.as_html(self.stage)
