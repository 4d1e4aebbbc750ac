import pytest

from qdf.errors import QdfError
from qdf.hardware.parts import BOARDS, DEFAULT_PART, find_board, find_part
from qdf.hardware.resources import Resources


@pytest.mark.parametrize("name", [DEFAULT_PART, "xczu7ev", "XCZU7EV-FBVB900-1-I"])
def test_only_the_device_decides_the_resources(name):
    part = find_part(name)
    assert part.name == name
    assert part.resources == Resources(lut=230_400, ff=460_800, dsp=1728, bram18=624, uram=96)


@pytest.mark.parametrize("board", BOARDS)
def test_every_board_carries_a_known_part(board):
    assert find_board(board.upper()).name == BOARDS[board]


def test_an_unknown_part_lists_the_known_ones():
    with pytest.raises(QdfError, match=r'unknown part "xcu2000"\n.*xczu7ev.*xcu200'):
        find_part("xcu2000")


def test_an_unknown_board_lists_the_known_ones():
    with pytest.raises(QdfError, match=r'unknown board "zcu1"\n.*kv260.*u280'):
        find_board("zcu1")
