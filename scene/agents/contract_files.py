"""Contracts on disk, read again when they change, and the text files that they name."""

from collections.abc import Collection
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path, PureWindowsPath
from threading import Lock

from ...assembler.blocks import Block
from ...assembler.contracts import (
    MAX_CONTRACT_BYTES,
    AgentContract,
    overriding,
    parse_contract,
    wrong_key,
)
from ...assembler.sources import SourceRequest
from ...errors import UserError
from ...log import logger
from ...messages import Text

BUNDLED = Path(__file__).resolve().parents[2] / "presets" / "contracts"
SUFFIXES = (".yaml", ".yml", ".json")

MAX_SOURCE_BYTES = 2**20
TEXT_SUFFIXES = (".txt", ".md")  # So never the database, which lies in the same folder.


def read_contract(path: Path) -> AgentContract:
    try:
        with path.open("rb") as file:
            data = file.read(MAX_CONTRACT_BYTES + 1)
    except OSError as error:
        raise UserError("contract.unreadable", error=error.strerror) from None
    return parse_contract(data, is_json=path.suffix.lower() == ".json")


class ContractFiles:
    """The contract in force for each agent. It reads the disk: use a thread."""

    def __init__(self, data_dir: Path, adapters: Collection[str]) -> None:
        self._data_dir = data_dir
        self._adapters = adapters
        self._bundled = {path.stem: read_contract(path) for path in BUNDLED.glob("*.yaml")}
        self._lock = Lock()
        self._seen: object = None
        self._in_force: dict[str, AgentContract] = {}
        self.problems: list[Text] = []

    def register(self, contract: AgentContract) -> None:
        self._check(contract)
        with self._lock:
            self._bundled[contract.agent] = contract
            self._seen = None

    def in_force(self) -> dict[str, AgentContract]:
        """By agent. Afterwards `problems` names the overrides that were refused."""
        with self._lock:
            files = {}
            for path in sorted((self._data_dir / "contracts").glob("[!.~]*")):
                with suppress(OSError):  # An editor may be replacing it just now.
                    status = path.stat()
                    files[path] = status.st_mtime_ns, status.st_size
            if (seen := (files, set(self._adapters))) != self._seen:
                self._load(files)
                self._seen = seen
            return self._in_force

    def _load(self, paths: Collection[Path]) -> None:
        in_force = dict(self._bundled)
        problems = []
        overrides: dict[str, list[Path]] = {}
        for path in paths:
            agent = path.stem.lower()
            if agent in self._bundled and path.suffix.lower() in SUFFIXES:
                overrides.setdefault(agent, []).append(path)
            elif any(suffix.lower() in SUFFIXES for suffix in path.suffixes):
                names = [f"{name}.yaml" for name in sorted(self._bundled)]
                problems.append(Text("contract.no_agent", file=path.name, agents=names))
        for agent, files in overrides.items():
            try:
                in_force[agent] = self._override(agent, files)
            except UserError as error:
                problems.append(Text("contract.refused", file=files[0].name, reason=error.text))
        for problem in problems:
            logger.warning("{}", problem.render("en"))
        self._in_force, self.problems = in_force, problems

    def _override(self, agent: str, files: list[Path]) -> AgentContract:
        if len(files) > 1:
            raise UserError("contract.two_files", files=[path.name for path in files])
        contract = read_contract(files[0])
        if contract.agent != agent:
            raise wrong_key("agent", "other_agent", agent=agent)
        contract = overriding(contract, self._bundled[agent])
        self._check(contract)
        logger.info("Using the owner's contract {}, version {}", files[0].name, contract.version)
        return contract

    def _check(self, contract: AgentContract) -> None:
        adapters = sorted({"given", *self._adapters})
        for name, source in contract.sources.items():
            if source.adapter not in adapters:
                raise wrong_key(f"sources.{name}.adapter", "one_of", choices=adapters)
            if source.adapter == "file":
                path_inside(self._data_dir, name, source.path)


def path_inside(data_dir: Path, name: str, written: str) -> Path:
    relative = PureWindowsPath(written)  # It reads both kinds of slash.
    if not relative.anchor and written.isprintable():
        path = data_dir.joinpath(*relative.parts).resolve()
        if path.is_relative_to(data_dir.resolve()) and path.suffix.lower() in TEXT_SUFFIXES:
            return path
    raise wrong_key(f"sources.{name}.path", "outside")


def local_file(data_dir: Path, request: SourceRequest) -> list[Block]:
    path = path_inside(data_dir, request.name, request.source.path)
    try:
        status = path.stat()
        if status.st_size > MAX_SOURCE_BYTES:
            raise UserError("contract.file_too_big", limit=MAX_SOURCE_BYTES // 1024)
        text = path.read_text("utf-8-sig").strip()
    except OSError as error:
        raise UserError("contract.unreadable", error=error.strerror) from None
    except UnicodeDecodeError:
        raise UserError("files.encoding") from None
    changed = datetime.fromtimestamp(status.st_mtime, UTC).isoformat(timespec="seconds")
    return [Block(request.name, request.name, "system", text, time=changed, label=path.name)]
