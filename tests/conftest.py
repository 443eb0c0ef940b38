import pytest
from hypothesis import settings

import support  # noqa: F401

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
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
