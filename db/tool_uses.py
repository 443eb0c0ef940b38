"""The outside tools that have acted since a scene's last reply was stored."""

from .database import DatabaseReader, Transaction


async def add(tx: Transaction, scene_id: int, tool: str) -> None:
    await tx.execute("INSERT OR IGNORE INTO tool_use VALUES (?, ?)", (scene_id, tool))


async def of_scene(db: DatabaseReader, scene_id: int) -> list[str]:
    return await db.column("SELECT tool FROM tool_use WHERE scene_id = ?", (scene_id,))


async def clear(tx: Transaction, scene_id: int) -> None:
    await tx.execute("DELETE FROM tool_use WHERE scene_id = ?", (scene_id,))
