"""Files to recordings (channels in SI units on one clock) to windows."""

from harlab.data.audit import Audit, ChannelAudit, ClassCount, SourceAudit, StreamAudit
from harlab.data.blocks import read_blocks
from harlab.data.cohorts.cohort import Cohort, load_cohort
from harlab.data.inspection import inspect_recording
from harlab.data.plan import DataPlan, DataTable, LabelsTable, ReadOptions, Strict, WindowsTable
from harlab.data.proposal import propose_study, write_study
from harlab.data.reading.fusion import Block
from harlab.data.reading.opening import Source
from harlab.data.reading.takes import Take, find_takes
from harlab.data.windows import UNLABELLED, Recording, Segments, Track, Windows

__all__ = [
    "UNLABELLED",
    "Audit",
    "Block",
    "ChannelAudit",
    "ClassCount",
    "Cohort",
    "DataPlan",
    "DataTable",
    "LabelsTable",
    "ReadOptions",
    "Recording",
    "Segments",
    "Source",
    "SourceAudit",
    "StreamAudit",
    "Strict",
    "Take",
    "Track",
    "Windows",
    "WindowsTable",
    "find_takes",
    "inspect_recording",
    "load_cohort",
    "propose_study",
    "read_blocks",
    "write_study",
]
