"""What each picture falls on. A job knows one object for each, so several are joined."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from ...reslrb_core.errors import ReslrbError
from ...reslrb_core.job.materials import casts_caustics
from .material import glance_at
from .settings import optional, receivers_of, required


@dataclass(frozen=True)
class Receivers:
    names: list[str | None] = field(default_factory=list)
    """In the job, by target. None is all that a camera sees."""
    single: list[Any] = field(default_factory=list)
    joined: dict[str, list[Any]] = field(default_factory=dict)

    @classmethod
    def of(cls, targets: Sequence[Any], are_required: bool) -> "Receivers":
        found = cls()
        owners: dict[Any, str | None] = {}
        for entry in targets:
            name, members = found._add(entry, are_required or not entry.camera)
            found.names.append(name)
            for each in members:
                if owners.setdefault(each, name) != name:
                    raise ReslrbError(
                        f'"{each.name}" receives two pictures, as part of different receivers. '
                        "Give both pictures the same receiver, or take it out of the collection."
                    )
        return found

    def _add(self, entry: Any, is_required: bool) -> tuple[str | None, list[Any]]:
        if collection := entry.receiver_collection:
            # A vase among them is in the light's way, and no place for a picture.
            members = [each for each in receivers_of(entry) if not _only_passes_light(each)]
            name = collection.name_full
            name += " (collection)" * (name in entry.id_data.objects)
            name += f" and {entry.receiver.name_full}" if entry.receiver else ""
            self.joined[name] = members
            return name, members
        if receiver := (required if is_required else optional)(entry, "receiver"):
            self.single.append(receiver)
            return receiver.name_full, [receiver]
        return None, []


def _only_passes_light(each: Any) -> bool:
    materials = [slot.material for slot in each.material_slots] or [None]
    return all(casts_caustics(glance_at(m).material) for m in materials)
