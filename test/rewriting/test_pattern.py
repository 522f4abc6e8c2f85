"""`@pattern`, and the record that it makes."""

import pickle

import pytest

import mlir_passes as mp
from support import ADD, MUL, run_script


@mp.pattern(ADD, MUL, operands=[None, ADD], benefit=3)
def double(op, factor=2):
    return op * factor


def triple(op):
    return op * 3


def test_the_record():
    assert (double.roots, double.operands) == ((ADD, MUL), (None, ADD))
    assert (double.name, double.benefit, double(4)) == ("double", 3, 8)
    assert [double.takes(count) for count in range(4)] == [False, True, True, False]


@pytest.mark.parametrize("made", [double, mp.pattern(ADD)(triple)])
def test_it_pickles_whether_or_not_it_took_the_name_of_its_function(made):
    loaded = pickle.loads(pickle.dumps(made))
    assert (loaded, hash(loaded), loaded(1)) == (made, hash(made), made(1))


def test_a_scripts_pattern_reaches_another_process():
    run_script("""
        import cloudpickle, pickle, subprocess, sys

        @mp.pattern(ADD)
        def count_down(n):
            return n and count_down(n - 1) + 2

        assert pickle.loads(pickle.dumps(count_down)) == count_down
        check = "import pickle, sys; assert pickle.load(sys.stdin.buffer)(3) == 6"
        stored = cloudpickle.dumps(count_down)
        subprocess.run([sys.executable, "-c", check], input=stored, check=True)
    """)


def generator(op):
    yield op


async def coroutine(op):
    pass


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: mp.pattern(), "needs the operations"),
        (lambda: mp.pattern(triple), "needs the operations"),
        (lambda: mp.pattern([ADD]), "the name or the class of an operation"),
        (lambda: mp.pattern(ADD, operands=ADD), "a name or None for each operand"),
        (lambda: mp.pattern(ADD, benefit="high"), "is an int"),
        (lambda: mp.pattern(ADD)(double), "is a pattern already"),
        (lambda: mp.pattern(ADD)(int), "decorates a function"),
        (lambda: mp.pattern(ADD)(generator), "would run nothing"),
        (lambda: mp.pattern(ADD)(coroutine), "would run nothing"),
    ],
)
def test_mistakes(make, message):
    with pytest.raises(TypeError, match=message):
        make()
