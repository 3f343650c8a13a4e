class Join:
    params = ([10, 1000], ["a", "bc"])
    param_names = ["n", "part"]

    def setup(self, n, part):
        if n == 1000 and part == "bc":
            raise NotImplementedError

    def time_join(self, n, part):
        ",".join([part] * n)


def time_broken():
    raise ValueError


def peakmem_list():
    [0] * 1000000


def track_words():
    return 12
