"""How long the event loop stands still while something is done."""

import asyncio
import gc
import time
from contextlib import asynccontextmanager

from .table import row

MAX_HOLD_MS = 100


@asynccontextmanager
async def watched(rows, what):
    """The longest that the loop's own thread worked without a break, and that a timer waited.

    A garbage collection stops the loop from any thread, so each counts as a hold.
    """
    held = waited = collecting_since = full = 0

    async def watch():
        nonlocal held, waited
        while True:
            worked, began = time.thread_time(), time.perf_counter()
            await asyncio.sleep(0.001)
            held = max(held, (time.thread_time() - worked) * 1000)
            waited = max(waited, (time.perf_counter() - began) * 1000)

    def collecting(phase, info):
        nonlocal held, collecting_since, full
        if phase == "start":
            collecting_since = time.thread_time()
        else:
            held = max(held, (time.thread_time() - collecting_since) * 1000)
            full += info["generation"] == 2

    gc.collect()  # What the set-up left.
    gc.callbacks.append(collecting)
    watcher = asyncio.create_task(watch())
    try:
        await asyncio.sleep(0)
        yield
        await asyncio.sleep(0.01)
    finally:
        watcher.cancel()
        gc.callbacks.remove(collecting)
    figure = f"{held:.0f} ms of CPU, {waited:.0f} ms by the clock, {full} full collections"
    what = f"the longest hold of the loop: {what}"
    rows.append(row(what, figure, target=f"{MAX_HOLD_MS} ms of CPU", met=held < MAX_HOLD_MS))
