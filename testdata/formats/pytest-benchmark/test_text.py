import pytest
@pytest.mark.parametrize("n", [10, 1000])
def test_join(benchmark, n):
    benchmark.pedantic(lambda: ",".join(map(str, range(n))), rounds=3, iterations=10)

