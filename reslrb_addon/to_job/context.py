"""What an export gathers beside the job itself: its files, and what it could not carry over."""

from dataclasses import dataclass, field


@dataclass
class ExportContext:
    inputs: dict[str, bytes] = field(default_factory=dict)
    uv_maps: dict[str, str] = field(default_factory=dict)
    """By a texture's file. Empty for a mesh's usual one."""
    learnt_on: dict[str, str] = field(default_factory=dict)
    """By the file of a textured material that was learnt: the mesh that it was measured on."""
    warnings: list[str] = field(default_factory=list)
    has_images: bool = True
    """If not, each image counts as white."""

    def store(self, kind: str, content: bytes) -> str:
        """Returns the file's name. It is never a user's text."""
        name = f"{kind}-{len(self.inputs)}.npz"
        self.inputs[name] = content
        return name

    def warn(self, message: str) -> None:
        if message not in self.warnings:
            self.warnings.append(message)
