"""The built-in demo: two synthetic talkers, their true sources and their speaker models."""

from dataclasses import replace

from avworkbench.progress import SILENT, Progress
from avworkbench.resources import resource
from avworkbench.workflow.project.document import Project, Video
from avworkbench.workflow.stages.pipeline import Pipeline
from avworkbench.workflow.stages.preparation import prepare

DEMO_VIDEO = resource("demo/demo.mp4")


def demo_without_talkers() -> Project:
    return Project(videos=(Video(DEMO_VIDEO, synced=True),))


def with_demo_talkers(project: Project) -> Project:
    """Give the demo's two found faces their models and true sources."""
    talkers = (
        replace(
            talker,
            speaker=resource(f"demo/speaker{number}.avspeaker"),
            reference=resource(f"demo/demo.speaker{number}.flac"),
        )
        for number, talker in enumerate(project.talkers, 1)
    )
    return replace(project, talkers=tuple(talkers))


def demo_project(pipeline: Pipeline, progress: Progress = SILENT) -> Project:
    return prepare(demo_without_talkers(), pipeline, progress, with_demo_talkers)
