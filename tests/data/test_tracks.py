import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from harlab.errors import HarlabError

EPOCH = 1_706_702_400  # noon in UTC on 31 January 2024
BORIS = (
    "Observation id,one,,,\n,,,,\nvariable,value,,,\na,12,,,\n,,,,\nTime,FPS,Subject,Behavior,Status\n"
    "1.0,25,x,sit,START\n2.0,25,x,blink,POINT\n4.5,25,x,sit,STOP\n4.5,25,x,walk,START\n8.0,25,x,walk,STOP\n"
)
# Each says: sit from 1 to 4.5 s, then walk until 8 s.
TRACKS = {
    "intervals": ("start,end,label\n1,4.5,sit\n4.5,8,walk\n", {}),
    "as people type": (
        "\ufeffTake 1\r\n\r\nLABEL;Label_End;Label_Start\r\nwalk ;8;4,5\r\n\r\nsit;4,5;1\r\n",
        {},
    ),
    "durations": ("onset,duration,activity\n1,3.5,sit\n4.5,3.5,walk\n", {}),
    "ms in the header": ("start (ms),end (ms),label\n1000,4500,sit\n4500,8000,walk\n", {}),
    "ms by key": (
        "from,to,what\n1000,4500,sit\n4500,8000,walk\n",
        {"unit": "ms", "columns": {"label": "what"}},
    ),
    "video time": ("start,end,label\n0:01,0:04.5,sit\n0:04.5,0:08,walk\n", {}),
    "change points": ("time,label\n1,sit\n4.5,walk\n8,\n", {}),
    "samples": (
        "1 51 225\n2 226 400\n",
        {
            "unit": "samples",
            "first_sample": 1,
            "columns": ["label", "start", "end"],
            "rename": {"1": "sit", "2": "walk"},
        },
    ),
    "unix time": (
        f"start,end,label\n{EPOCH + 1}000,{EPOCH + 4}500,sit\n{EPOCH + 4}500,{EPOCH + 8}000,walk\n",
        {},
    ),
    "zoned dates": (
        "time,label\n2024-01-31T13:00:01+01:00,sit\n2024-01-31T13:00:04.5+01:00,walk\n2024-01-31T12:00:08Z,\n",
        {},
    ),
    "local dates": (
        "time,label\n2024-01-31 13:00:01,sit\n2024-01-31 13:00:04.5,walk\n2024-01-31 13:00:08,\n",
        {"timezone": "Europe/Madrid"},
    ),
    "times of day": (
        "time,label\n07:00:01,sit\n07:00:04.5,walk\n07:00:08,\n",
        {"clock": True, "timezone": "America/New_York"},
    ),
    "audacity": ("1.0\t4.5\tsit\n\\\t100.0\t900.0\n4.5\t8.0\twalk\n\\\t100.0\t900.0\n", {}),
    "audacity points": ("1.0\t1.0\tsit\n4.5\t4.5\twalk\n8.0\t8.0\t\n", {}),
    "elan": (
        "body\tP1\t1.0\t4.5\t3.5\tsit\nbody\tP1\t4.5\t8.0\t3.5\twalk\ntalk\t\t0.0\t9.0\t9.0\thello\n",
        {"tier": "body"},
    ),
    "elan in two spellings": (
        "body\t\t00:00:01.000\t1.0\t00:00:04.500\t4.5\t00:00:03.500\t3.5\tsit\n"
        "body\t\t00:00:04.500\t4.5\t00:00:08.000\t8.0\t00:00:03.500\t3.5\twalk\n",
        {},
    ),
    "elan with a header": (
        "Begin Time - ss.msec,End Time - ss.msec,Duration - ss.msec,body\n1,4.5,3.5,sit\n4.5,8,3.5,walk\n",
        {},
    ),
    "elan in ms": ("Begin Time - msec,End Time - msec,default\n1000,4500,sit\n4500,8000,walk\n", {}),
    "boris events": (BORIS, {}),
    "boris aggregated": (
        "Observation id\tTime offset (s)\tSubject\tBehavior\tBehavior type\t"
        "Start (s)\tStop (s)\tDuration (s)\n"
        ""
        "o\t0\tx\tsit\tSTATE\t1\t4.5\t3.5\no\t0\tx\tblink\tPOINT\t2\t2\tNA\no\t0\tx\twalk\tSTATE\t4.5\t8\t3.5\n",
        {},
    ),
}


@pytest.fixture
def labelled(make):
    make.write("s1.csv", make.recording(start=EPOCH))

    def load(track, **keys):
        make.write("labels/s1.txt", track)
        return make.cohort(labels={"files": "labels/{subject}.txt"} | keys)

    return load


def intervals(cohort, recording=0):
    track = cohort.windows().recordings[recording].reference
    names = [cohort.classes[label] for label in track.label]
    return list(zip(np.round(track.start_s, 4), np.round(track.end_s, 4), names, strict=True))


@pytest.mark.parametrize("kind", TRACKS)
def test_every_kind_of_track_gives_the_same_labels(labelled, kind):
    track, keys = TRACKS[kind]
    cohort = labelled(track, **keys)
    assert intervals(cohort) == [(1, 4.5, "sit"), (4.5, 8, "walk")]
    assert cohort.windows().label.tolist() == [-1] + [0] * 7 + [1] * 7 + [-1] * 4


def test_the_last_change_point_lasts_to_the_end(labelled):
    assert intervals(labelled("time,label\n2,sit\n5,walk\n")) == [(2, 5, "sit"), (5, 10, "walk")]


def test_conflicts_are_reported_and_not_learnt(labelled):
    cohort = labelled("start,end,label\n0,5,sit\n1,3,Sit\n4,8,walk\n", unlabelled="other")
    assert intervals(cohort) == [(0, 4, "Sit"), (5, 8, "walk"), (8, 10, "other")]
    assert any("overlap for 1 s" in note for note in cohort.audit.notes)


def test_one_track_and_a_table_of_offsets_serve_many_recordings(make):
    for take in (1, 2, 3):
        make.write(f"s01_0{take}.csv", make.recording(seed=take))
    make.write("labels.txt", "subject,recording,start,end,label\nS01,1,2,6,sit\nS01,2,2,6,walk\n")
    make.write("offsets.txt", "subject,recording,offset (s)\ns01,1,-1.5\ns01,2,3\n")
    keys = {"files": "labels.txt", "offsets": "offsets.txt"}
    cohort = make.cohort("{subject}_{recording}.csv", labels=keys)
    assert [intervals(cohort, at) for at in range(3)] == [[(0.5, 4.5, "sit")], [(5, 9, "walk")], []]
    assert "s01_03.csv: None of it is labelled." in cohort.audit.notes
    make.write("offsets.txt", "subject,recording,offset\ns01,1,-1.5\n")
    with pytest.raises(HarlabError, match=r"no offset for s01_02\.csv"):
        make.cohort("{subject}_{recording}.csv", labels=keys)


def test_boris_observations_find_their_recordings(make):
    for take in (1, 2):
        make.write(f"s1_t{take}.csv", make.recording(seed=take))
    make.write("s1.tsv", "Observation id\tBehavior\tStart (s)\tStop (s)\nt1\tsit\t1\t5\nt2\twalk\t2\t6\n")
    cohort = make.cohort("{subject}_{recording}.csv", labels={"files": "{subject}.tsv"})
    assert [intervals(cohort, at) for at in range(2)] == [[(1, 5, "sit")], [(2, 6, "walk")]]


@pytest.mark.parametrize(
    ("track", "message"),
    [
        ("start,end,label\n1,4,sit\n8,5,walk\n", "row 3: .*end comes first"),
        ("start,end,label\n1,4,sit\n5,,walk\n", "row 3: .*missing"),
        ("start,end,label\n1,4,sit\n5,soon,walk\n", "'soon'"),
        ("start,end,label\n1000,4500,sit\n", "check unit"),
        ("start,end,label\n0,4500,sit\n", "check unit"),
        ("start_sample,end_sample,label\n1,9,sit\n", "may count samples"),
        ("a,b,c\n1,4,sit\n", "cannot be told"),
        (TRACKS["local dates"][0], "timezone"),
        (TRACKS["times of day"][0], "clock"),
        (TRACKS["elan"][0], "'body', 'talk'. Choose one with labels.tier"),
        (BORIS.replace("4.5,25,x,sit,STOP", "4.5,25,x,sit,START"), "START out of turn"),
    ],
)
def test_doubtful_tracks_get_a_message(labelled, track, message):
    with pytest.raises(HarlabError, match=f"s1.txt.*{message}"):
        labelled(track)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(kind=st.sampled_from(list(TRACKS)), data=st.data())
def test_a_mangled_track_is_read_or_refused(labelled, kind, data):
    track, keys = TRACKS[kind]
    at = data.draw(st.integers(0, len(track)))
    noise = data.draw(st.text('019,;.\t\n :-e"x', max_size=3))
    try:
        cohort = labelled(track[:at] + noise + track[at + data.draw(st.integers(0, 20)) :], **keys)
    except HarlabError as error:
        assert "label" in str(error)
    else:
        assert all(0 <= start < end <= 10 for start, end, _ in intervals(cohort))
