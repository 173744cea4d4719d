"""The benchmarks' stand-in keeps up with the package. Nothing is timed here."""

from tests.benchmarks.history import RecordedChain, ours


def test_the_node_in_memory_serves_a_whole_history():
    assert len(ours(RecordedChain(40, blocks_apart=3)).steps) == 40
