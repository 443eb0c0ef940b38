from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

import support  # noqa: F401

TESTS = Path(__file__).resolve().parent
# These start first, in this order, and `--quick` leaves them out. One test can be marked `slow`.
SLOW = (
    "released",
    "host",
    "packaging",
    "reliability/test_limits.py",
    "reliability/test_kills.py",
    "tools/test_mcp.py",
    "reliability/test_text.py",
    "reliability/test_races.py",
    "memory/test_recall.py",
    "play/test_window.py",
    "presets/test_corpus.py",
)
FEW_FILES = 3

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=60,
    suppress_health_check=[HealthCheck.too_slow],  # Another worker may be starting a MaiBot.
)
settings.load_profile("seeded")


@pytest.fixture
async def bot(tmp_path):
    from support.bot import Bot

    bot = Bot(tmp_path / "data")
    await bot.start()
    yield bot
    await bot.app.close()


def pytest_addoption(parser):
    parser.addoption("--rewrite", action="store_true", help="write the generated files again")
    parser.addoption("--quick", action="store_true", help="leave out the slow tests")


def pytest_configure(config):
    if config.option.rewrite and config.args_source != config.ArgsSource.ARGS:
        config.args = [str(TESTS / "test_generated.py")]


@pytest.hookimpl(tryfirst=True)
def pytest_xdist_auto_num_workers(config):
    """No workers where they would only cost their start, race for a file, or hide what `-s` shows.

    Otherwise xdist starts one for each core. `-n NUMBER` overrides both.
    """
    files = {Path(arg.partition("::")[0]) for arg in config.args}
    few = len(files) <= FEW_FILES and all(file.suffix == ".py" for file in files)
    return 0 if few or config.option.rewrite or config.option.capture == "no" else None


def pytest_ignore_collect(collection_path, config):
    """Spare a quick run the slow modules' imports too."""
    return True if config.option.quick and _place(collection_path) < len(SLOW) else None


@pytest.hookimpl(tryfirst=True)  # Before `-m` reads the marks.
def pytest_collection_modifyitems(config, items):
    places = {path: _place(path) for path in {item.path for item in items}}
    for item in items:
        if places[item.path] < len(SLOW):
            item.add_marker("slow")
    slow = [item for item in items if item.get_closest_marker("slow")]
    if config.option.quick:
        config.hook.pytest_deselected(items=slow)
        items[:] = [item for item in items if not item.get_closest_marker("slow")]
    else:  # A long module that started last would leave the other workers idle.
        long_modules = {item.path for item in slow}
        items.sort(key=lambda item: (places[item.path], item.path not in long_modules))


def _place(path):
    """Where in `SLOW` a file or folder is, or else the place after the last."""
    path = path.resolve()
    return next((n for n, slow in enumerate(SLOW) if path.is_relative_to(TESTS / slow)), len(SLOW))
