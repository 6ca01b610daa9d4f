"""Work whose result is thrown away."""

from collections.abc import Iterator
from itertools import takewhile

from datapipe_lib.insight.doctor.findings import Finding
from datapipe_lib.insight.doctor.patient import Patient
from datapipe_lib.insight.doctor.stages import named


def discarded_work(patient: Patient) -> Iterator[Finding]:
    """A function is called on elements that a `shard` then throws away."""
    for spot in patient.spots("shard"):
        shards = spot.stage.arguments["num_shards"]
        way = takewhile(lambda stage: stage.name in ("map", "prefetch"), spot.before[::-1])
        if shards > 1 and (maps := named(way, "map")):
            yield Finding.at(
                spot.stage,
                "discarded-work",
                f"It keeps 1 element in {shards}, but the map before it has worked on all of them. "
                "Shard first.",
                spot.moved_before(maps[-1]),
            )
