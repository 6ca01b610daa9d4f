"""Find the stages that cut a dataset by position or chance, and which of them belong together."""

from dataclasses import dataclass

from datapipe_lib.dataset import Stage
from datapipe_lib.dataset.display import label
from datapipe_lib.insight.doctor.patient import Patient
from datapipe_lib.insight.doctor.spots import Spot
from datapipe_lib.insight.doctor.stages import BATCHING, EXPANDING, SELECTING, named, repeats, until


@dataclass(frozen=True)
class Cut:
    """A stage that cuts, and the `causes` before it that change what stands at each position."""

    spot: Spot
    causes: tuple[Stage, ...]

    @property
    def stages(self) -> tuple[Stage, ...]:
        """The way from the source to this cut."""
        return (*self.spot.before, self.spot.stage)

    @property
    def position(self) -> list[object]:
        """What tells this part from another. Two `take`s from the start are only samples."""
        cutting = named(self.stages, "skip", "shard", "filter")
        return [stage if stage.name == "filter" else label(stage) for stage in cutting]


def unsteady_cuts(patient: Patient) -> list[Cut]:
    """Give the cuts that choose other elements on every pass."""
    cuts = {}
    for spot in filter(_may_cut, patient.ways(*SELECTING, "filter")):
        if spot.stage.name == "filter" and not _goes_by_luck(patient, spot):
            continue
        causes = tuple(stage for stage in spot.before if _moves_elements(patient, stage))
        if causes or spot.stage.name == "filter":
            cuts[spot.stage] = Cut(spot, causes)
    return list(cuts.values())


def _may_cut(spot: Spot) -> bool:
    stage = spot.stage
    if stage.name == "filter":
        return True
    if stage.arguments.get("num_shards") == 1 or stage.arguments.get("count", 1) <= 0:
        return False
    if any(map(repeats, spot.before)):
        return False  # it counts steps
    if spot.before[-1].name == "TextLineDataset" and label(stage) == "skip(1)":
        return False  # it skips a header
    following = until(spot.after, BATCHING | EXPANDING | {"repeat", "shuffle"})
    return not (stage.name == "skip" and named(following, "take"))  # one cut, ending at the take


def _goes_by_luck(patient: Patient, spot: Spot) -> bool:
    """Say whether a filter goes by chance, or by a position that changes."""
    numbered = [stage for each in named(spot.before, "enumerate") for stage in each.walk()]
    return patient.is_random(spot.stage) or any(map(patient.reorders, numbered))


def _moves_elements(patient: Patient, stage: Stage) -> bool:
    return patient.reorders(stage) or (stage.name == "filter" and patient.is_random(stage))


def are_parts_of_one_split(patient: Patient, one: Cut, other: Cut) -> bool:
    """Say whether two cuts take different places in the same data."""
    is_nested = one.spot.stage in other.stages or other.spot.stage in one.stages
    if is_nested or one.position == other.position:
        return False
    if not _have_the_same_data(patient, one.stages[0], other.stages[0]):
        return False
    shared = [stage for stage in one.stages if stage in other.stages]
    # Parts of a steady split may each be shuffled and cut further.
    own = [until(cut.spot.before[len(shared) :], {"shuffle"}) for cut in (one, other)]
    are_apart = all(named(stages, *SELECTING, "filter") for stages in own)
    return any(map(patient.reorders, shared)) or not are_apart


def _have_the_same_data(patient: Patient, one: Stage, other: Stage) -> bool:
    if one is other:
        return True
    (first,), (second,) = (patient.sample(source, limit=50) for source in (one, other))
    return bool(first.items) and first.items == second.items


def is_half_a_split(cut: Cut) -> bool:
    """Say whether a cut is wrong even without its other part: `take` alone is a fair sample."""
    if not cut.causes or named(cut.stages[cut.stages.index(cut.causes[-1]) :], "cache"):
        return False
    if cut.spot.stage.name == "shard":  # workers that share a seed do agree
        return any(stage.arguments.get("seed") is None for stage in cut.causes)
    return cut.spot.stage.name == "skip"
