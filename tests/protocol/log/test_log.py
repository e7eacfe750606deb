"""The codec and the log, on any value and any damage."""

import os
import tracemalloc
from itertools import accumulate
from tempfile import TemporaryDirectory

import msgpack
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scenarios import some_problems
from simulation import Conditions, Simulation
from small_teams import errands, frame

from lteam.deploy import load_team
from lteam.deploy.api.collector import in_order
from lteam.deploy.replay.offline import writing
from lteam.orgmanager import snapshots
from lteam.protocol.log.frames import (
    FILE_HEADER,
    Frame,
    LogError,
    Packer,
    Reader,
    file_of,
    first_entries,
)
from lteam.protocol.log.notes import Move
from lteam.protocol.log.records import Answered, Checkpoint, Entry, Left, Noted, Started, Wanted
from lteam.protocol.problem.declarations import Call
from lteam.protocol.wire import messages as m
from lteam.protocol.wire.codec import Malformed, decode, encode
from lteam.protocol.workspace import Workspace

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=40)
numbers = st.floats(allow_nan=False)
values = st.booleans() | st.integers(-(2**63), 2**64 - 1) | numbers | st.text()
calls = st.builds(Call, st.lists(values).map(tuple), st.none() | numbers, error=st.text())
plain = st.recursive(
    st.none() | values | st.binary(),
    lambda inner: st.lists(inner) | st.dictionaries(st.sampled_from(["type", "key"]), inner),
    max_leaves=10,
)
# The long name is compressed, and the two records of work share a stream.
WORK = Wanted(1, "beam", [(1.5, "oak")])
RECORDS = [Checkpoint(), Left("a"), WORK, Left("long " * 200), WORK, Left("z")]
ENTRIES = [Entry(seq, 1.5, record) for seq, record in enumerate(RECORDS, 1)]
PIECES = [FILE_HEADER, *map(Packer().pack, ENTRIES)]
LOG, ENDS = b"".join(PIECES), list(accumulate(map(len, PIECES)))


def holding(folder, data):
    workspace = Workspace(folder).create()
    file_of(workspace.log, 1).write_bytes(data)
    return workspace


@seeded
@given(calls)
def test_a_value_comes_back_with_its_types(call):
    message = m.Inbound(m.VERSION, m.Reply(m.Key(1, 2, 3), m.Called(call)))
    assert repr(decode(encode(message), m.Inbound)) == repr(message)


@seeded
@given(st.binary() | plain.map(lambda value: msgpack.packb([m.VERSION, value])))
def test_any_bytes_are_a_message_or_malformed(data):
    try:
        message = decode(data, m.Inbound)
    except Malformed:
        return
    assert decode(encode(message), m.Inbound) == message


@pytest.mark.parametrize("zeros", [0, 1, 4096])
def test_a_log_cut_at_any_byte_keeps_every_whole_entry(tmp_path, zeros):
    for size in range(len(FILE_HEADER), len(LOG) + 1):
        data = LOG[:size] + bytes(zeros)
        whole = sum(data[:end] == LOG[:end] for end in ENDS[1:])
        reader = Reader(holding(tmp_path, data).log)
        assert list(reader) == ENTRIES[:whole]
        assert reader.cut == len(data) - ENDS[whole]


@seeded
@given(st.integers(len(FILE_HEADER), len(LOG)), st.integers(0, 40))
def test_writing_goes_on_after_a_cut(size, zeros):
    with TemporaryDirectory() as folder:
        workspace = holding(folder, LOG[:size] + bytes(zeros))
        kept = list(Reader(workspace.log))
        with writing(workspace) as server:
            server.board.write(WORK)
        reader = Reader(workspace.log)
        *earlier, started, last = reader
        assert (earlier[: len(kept)], reader.cut) == (kept, 0)
        assert (type(started.record), last.record, last.seq) == (Started, WORK, len(earlier) + 2)


def test_reading_can_start_at_any_entry(tmp_path):
    log = holding(tmp_path, LOG).log
    for after in range(len(ENTRIES)):
        assert list(Reader(log, after)) == ENTRIES[after:]


@seeded
@given(st.integers(1, 255))
def test_any_changed_byte_is_an_error_and_nothing_is_overwritten(mask):
    with TemporaryDirectory() as folder:
        for place in range(mask % 16, len(LOG), 16):
            data = bytearray(LOG)
            data[place] ^= mask
            if data.endswith(b"\0"):  # which is how a power cut leaves a last entry
                continue
            workspace = holding(folder, data)
            with pytest.raises(LogError, match="Nothing was changed"), writing(workspace):
                pass
            assert file_of(workspace.log, 1).read_bytes() == data


def test_a_story_outlasts_the_notes_and_fields_that_a_later_version_adds():
    move = Move(1, "beam", "initiate", "partial")
    entry = msgpack.unpackb(encode(Entry(1, 0.0, Noted(1, 0, [move]))))
    (note,) = entry[2]["notes"]
    entry[2]["notes"] = [{"type": "hunch"}, note | {"mood": "good"}, note | {"role": "dream"}]
    entry[2]["weather"] = "fair"
    assert Frame(1, False, msgpack.packb(entry)).entry().record == Noted(1, 0, [move])
    with pytest.raises(LogError, match="cannot be read"):
        Frame(1, False, msgpack.packb([1, 0.0, {"type": "noted"}])).entry()


def test_findings_take_no_more_than_their_room_in_the_log(tmp_path):
    team = load_team(frame(tmp_path))
    simulation = Simulation(team, tmp_path / "work", conditions=Conditions(findings_bytes=3_000))
    assert simulation.run(some_problems(team, 1))[0].solved
    records = (entry.record for entry in Reader(simulation.workspace.log))
    sizes = [len(record.finding) for record in records if isinstance(record, Answered)]
    assert 0 < sum(sizes) <= 3_000
    assert sizes[-1] == 0


def history(folder, count, write=errands, **options):
    team = load_team(write(folder / "team"))
    simulation = Simulation(team, folder / str(count), conditions=Conditions(file_bytes=8_000))
    simulation.run(some_problems(team, count, **options))
    return simulation.workspace


def test_a_file_that_is_missing_or_short_is_an_error(tmp_path):
    log = history(tmp_path, 10).log
    firsts = first_entries(log)
    assert len(firsts) > 3
    for path in (file_of(log, first) for first in firsts[:-1]):
        data = path.read_bytes()
        os.truncate(path, len(data) - 1)
        with pytest.raises(LogError, match="missing"):
            list(Reader(log))
        path.unlink()
        with pytest.raises(LogError, match="missing"):
            list(Reader(log))
        path.write_bytes(data)


def test_opening_reads_no_more_as_history_grows_and_replay_holds_no_more(tmp_path, monkeypatch):
    workspaces = [history(tmp_path, count) for count in (10, 100)]
    peaks = []
    for workspace in workspaces:
        snapshots.save(snapshots.caught_up(workspace), workspace)
        tracemalloc.start()
        assert all(result.solved for result in in_order(Reader(workspace.log)))
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] < 2 * peaks[0]

    read, original = [], Reader._read
    monkeypatch.setattr(Reader, "_read", lambda *given: read.append(1) or original(*given))
    with writing(workspaces[1]) as server:
        assert server.board.state.problems == 100
    assert snapshots.caught_up(workspaces[1]).state.seq == server.board.state.seq
    assert len(read) < server.board.state.seq / 10


def test_a_snapshot_that_is_damaged_or_of_another_log_is_passed_over(tmp_path):
    ours, theirs = (history(tmp_path, count, frame, target_cost=28) for count in (1, 2))
    expected = snapshots.learned(ours).snapshot()
    foreign = snapshots.caught_up(theirs).snapshot()
    for data in (foreign, expected[:-9], b""):
        ours.learned.write_bytes(data)
        assert snapshots.learned(ours).snapshot() == expected
