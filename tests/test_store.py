import numpy as np

from ner_core.store import Format, read_arrays, write_arrays

FORMAT = Format("test", 1)


def test_arrays_come_back_as_views_of_the_file(tmp_path):
    path, numbers = tmp_path / "file", np.full((100, 3), 0x0102030405060708)
    write_arrays(path, FORMAT, {"a": 1}, {"numbers": numbers, "none": np.zeros((0, 2), np.uint8)})
    stored = read_arrays(path, FORMAT)
    assert stored.manifest == {"a": 1}
    assert stored.arrays["none"].shape == (0, 2)
    np.testing.assert_array_equal(stored.arrays["numbers"], numbers)

    with path.open("r+b") as file:
        file.seek(path.read_bytes().index(numbers.tobytes()))
        file.write(bytes(8))
    assert stored.arrays["numbers"][0, 0] == 0
