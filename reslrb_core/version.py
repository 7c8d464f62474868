"""The release, for where no package metadata is installed, as in Blender."""

VERSION = "0.3.0"
