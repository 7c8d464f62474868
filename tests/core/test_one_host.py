"""OptiX turns rays into misses if one kernel traces scenes of different hosts. LLVM does not."""

import mitsuba as mi
import pytest

from reslrb_core.design import design
from reslrb_core.doctor import samples
from reslrb_core.lightmap.maps import trace
from reslrb_core.storage.folder import JobFolder


class Enough(Exception):
    pass


@pytest.fixture
def traced(monkeypatch):
    """The host of each scene that rays are sent into, by scene. None where it has none."""
    hosts, traced, load_dict = {}, {}, mi.load_dict

    def load(description, **options):
        loaded = load_dict(description, **options)
        if isinstance(loaded, mi.Scene):
            hosts[loaded] = next((v for v in description.values() if isinstance(v, mi.Scene)), None)
        return loaded

    def recording(query):
        def recorded(scene, *arguments, **options):
            traced[scene] = hosts.get(scene)
            return query(scene, *arguments, **options)

        return recorded

    monkeypatch.setattr(mi, "load_dict", load)
    for name in (name for name in dir(mi.Scene) if name.startswith("ray_")):
        monkeypatch.setattr(mi.Scene, name, recording(getattr(mi.Scene, name)))
    return traced


def stop_once_begun(progress, *_):
    if progress.fraction > 0:
        raise Enough


def check(traced):
    host, *others = set(traced.values())
    assert len(traced) > 1 and host is not None and not others
    # The pipeline is compiled for the host's kinds of shape.
    assert {shape.is_mesh() for scene in (host, *traced) for shape in scene.shapes()} == {True}
    assert host.shapes()


def test_all_scenes_of_a_design_on_a_loose_mesh_have_one_host(traced, tmp_path):
    samples.disc_design(folder := JobFolder(tmp_path))
    with pytest.raises(Enough):
        design(folder.read_job(), folder, folder.checkpoints(), stop_once_begun)
    check(traced)


def test_all_scenes_of_a_bake_have_one_host(traced, tmp_path):
    samples.window_bake(folder := JobFolder(tmp_path))
    with pytest.raises(Enough):
        trace(folder.read_job(), folder, stop_once_begun)
    check(traced)
