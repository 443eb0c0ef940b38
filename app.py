"""Wiring and life cycle. Only the entries see this: each part is handed just what it needs."""

import asyncio
from contextlib import suppress
from pathlib import Path

from .commands.dispatch import CommandDispatcher
from .commands.handlers.ban import BanCommands
from .commands.handlers.card_editing import CardEditingCommands
from .commands.handlers.cards import CardCommands
from .commands.handlers.dice import DiceCommands
from .commands.handlers.doctor import DoctorCommands
from .commands.handlers.files import FileCommands
from .commands.handlers.group import GroupCommands
from .commands.handlers.importing import ImportCommands
from .commands.handlers.items import ItemCommands
from .commands.handlers.keeper import KeeperCommands
from .commands.handlers.lore import LoreCommands
from .commands.handlers.lore_editing import LoreEditingCommands
from .commands.handlers.memory import MemoryCommands
from .commands.handlers.pre import PreprocessCommands
from .commands.handlers.pre_editing import TemplateCommands
from .commands.handlers.presets.changes import ChangeCommands
from .commands.handlers.presets.comparing import CompareCommands
from .commands.handlers.presets.entries import EntryCommands
from .commands.handlers.presets.saved import SavedPresetCommands
from .commands.handlers.presets.styles import StyleCommands
from .commands.handlers.presets.updates import UpdateCommands
from .commands.handlers.presets.whole import PresetCommands
from .commands.handlers.prompt import PromptCommands
from .commands.handlers.regex import RegexCommands
from .commands.handlers.saves import SaveCommands
from .commands.handlers.scene import SceneCommands
from .commands.handlers.state import StateCommands
from .commands.handlers.stories import StoryCommands
from .commands.handlers.suggest import SuggestCommands
from .commands.handlers.telling import TellingCommands
from .commands.handlers.timeline import TimelineCommands
from .commands.handlers.usage import UsageCommands
from .commands.handlers.whispers import WhisperCommands
from .commands.router import MessageRouter
from .commands.table import HelpCommands
from .db.database import Database
from .db.upkeep import Upkeep
from .hosts.javascript import QuickJsEngine
from .hosts.webui.cards import CardCalls
from .hosts.webui.chats import PageChats
from .hosts.webui.memories import MemoryCalls
from .hosts.webui.pages import WebUIPages
from .hosts.webui.setting_up import SetupCalls
from .hosts.webui.stories import StoryCalls
from .hosts.webui.tuning import TuningCalls
from .hosts.webui.turns import TurnCalls
from .hosts.webui.uploads import UploadCalls
from .hosts.webui.usage import UsageCalls
from .library.indexing import keep_up
from .library.library import Library
from .library.template_files import TemplateFiles
from .scene.actions.actor import SceneAccess
from .scene.actions.corrections import CorrectionActions
from .scene.actions.drafting import CardDrafter
from .scene.actions.editing import EditingActions
from .scene.actions.keepers import KeeperActions
from .scene.actions.library import LibraryActions
from .scene.actions.moves import MoveActions
from .scene.actions.saves import SaveActions
from .scene.actions.seats import SeatActions
from .scene.actions.shelf import ShelfActions
from .scene.actions.stories import StoryActions
from .scene.actions.suggesting import MoveSuggester
from .scene.actions.templates import TemplateActions
from .scene.actions.timeline import TimelineActions
from .scene.actions.whispers import WhisperActions
from .scene.active_chats import ActiveChats
from .scene.agents.agents import Agents
from .scene.agents.budget import DailyBudget
from .scene.agents.embedding import EmbeddingCalls
from .scene.agents.extensions import ExtensionApi, Extensions
from .scene.agents.ledger import UsageLedger
from .scene.agents.prices import Pricing
from .scene.agents.prompts import PromptBuilder
from .scene.agents.spending import SpendingLimits
from .scene.everyday import EverydayPort
from .scene.exports import ExportFolder
from .scene.memory.account import SceneAccounts
from .scene.memory.memory import StoryMemory
from .scene.memory.recap import Recapper
from .scene.menus.suggestions import MoveOffers
from .scene.outbox import Outbox
from .scene.pictures.portraits import Portraits
from .scene.pictures.sight import Sight
from .scene.ports import ChatPort, ModelPort, ToolPort
from .scene.story.assets import AssetLoader
from .scene.story.opening import SceneOpener
from .scene.tasks import BackgroundTasks
from .scene.turn.acquaintance import Acquaintance
from .scene.turn.commit import TurnCommitter
from .scene.turn.day_plan import DayPlanner
from .scene.turn.delivery import ReplyDelivery
from .scene.turn.narrate import Narrator
from .scene.turn.plan import TurnPlanner
from .scene.turn.preprocess import Preprocessor
from .scene.turn.prompt import StoryPrompter
from .scene.turn.run import TurnRunner
from .scene.turn.schedule import TurnScheduler
from .settings import Environment

STORE_GRACE_SECONDS = 0.3  # These two and the tool servers' stop fit the 1.5 s of an unload.
SEND_GRACE_SECONDS = 0.6


class SceneApp:
    """All of scene mode, wired to one data folder and to the ports of one host."""

    def __init__(
        self,
        data_dir: Path,
        env: Environment,
        chat: ChatPort,
        models: ModelPort,
        tools: ToolPort,
        everyday: EverydayPort | None = None,
    ) -> None:
        self._tools = tools
        self._opening = asyncio.Lock()
        self._work = work = BackgroundTasks()  # Turns, memory and slow answers.
        self._active = active = ActiveChats(data_dir)

        self.db = db = Database(data_dir)
        self.upkeep = upkeep = Upkeep(db, env)
        self._timers = BackgroundTasks()  # These never end, so `settle` does not wait for them.
        self.library = library = Library(db)
        self.outbox = outbox = Outbox(env, chat, work, ExportFolder(data_dir / "exports"))
        templates, builder = TemplateFiles(data_dir), PromptBuilder(data_dir)
        self.pricing = pricing = Pricing(models, env)
        self._ledger = ledger = UsageLedger(db, env)
        budget = DailyBudget(db, pricing, outbox)
        spending = SpendingLimits(ledger, budget, pricing, env)
        embedding = EmbeddingCalls(models, spending)
        self.agents = agents = Agents(db, models, builder, spending, env)
        self.extensions = extensions = Extensions(data_dir, ExtensionApi(builder, agents))
        self.memory = memory = StoryMemory(db, agents, embedding, env, work)
        self._javascript = javascript = QuickJsEngine(data_dir)
        opener, assets = SceneOpener(db, active), AssetLoader(db, library, chat, javascript, env)

        days, delivery = DayPlanner(db, opener, agents, env), ReplyDelivery(db, outbox, env)
        preprocessor = Preprocessor(db, opener, agents, templates, env)
        known, sight = Acquaintance(db, opener, everyday), Sight(db, opener, agents, outbox, env)
        runner = TurnRunner(
            agents,
            TurnPlanner(db, assets, preprocessor, days, known, sight),
            StoryPrompter(db, agents, memory, tools, env),
            Narrator(agents, tools, opener, env),
            TurnCommitter(db, opener, outbox, delivery, env),
            memory,
        )
        scheduler = TurnScheduler(db, opener, runner.run_turn, delivery, outbox, env, work)
        self._scheduler = scheduler

        self.access = access = SceneAccess(opener, chat, env)
        offers, corrections = MoveOffers(), CorrectionActions(agents, access, scheduler, memory)
        moves, timeline = MoveActions(scheduler, offers), TimelineActions(db, assets, scheduler)
        stories = StoryActions(db, assets, scheduler, Portraits(db, assets, outbox))
        keepers = KeeperActions(db, chat, scheduler, outbox)
        seats = SeatActions(assets, stories, scheduler, keepers)
        saves = SaveActions(db, assets, stories, scheduler, memory, outbox.exports)
        shelf = ShelfActions(db, stories, scheduler, outbox.exports)
        stock = LibraryActions(db, library, templates, env)
        editing = EditingActions(stock)
        recapper = Recapper(db, opener, agents)
        accounts = SceneAccounts(db, opener, recapper, everyday, env, work)

        items = ItemCommands(db, library, stock)
        imports = ImportCommands(data_dir, db, assets, chat, access, outbox, stock, saves, env)
        cards = CardCommands(db, library, chat, stories, seats, items)
        doctor = DoctorCommands(
            *(data_dir, db, upkeep, db.checked_size, agents, chat, embedding, tools),
            *(extensions, templates, outbox, runner, pricing),
        )
        pre = PreprocessCommands(templates, moves, outbox)
        telling, saved = TellingCommands(assets, days, outbox), SavedPresetCommands(assets)
        handlers = (
            *(imports, cards, doctor, pre, telling, saved),
            StyleCommands(assets),
            UpdateCommands(db, assets, stock),
            CompareCommands(db, assets),
            EntryCommands(assets),
            ChangeCommands(assets),
            PresetCommands(assets, items, outbox),
            SceneCommands(db, assets, stories, scheduler, accounts),
            LoreCommands(assets, items),
            CardEditingCommands(items, editing, CardDrafter(agents, editing), outbox),
            LoreEditingCommands(assets, items, editing, outbox),
            TimelineCommands(db, timeline),
            SaveCommands(db, assets, saves, outbox),
            StoryCommands(db, assets, saves, shelf, recapper, outbox),
            StateCommands(db, timeline),
            GroupCommands(db, access, moves, seats, stories, outbox),
            WhisperCommands(db, access, WhisperActions(db, moves), outbox),
            KeeperCommands(db, keepers),
            TemplateCommands(pre, TemplateActions(templates)),
            RegexCommands(library, assets, items),
            FileCommands(db, stock, items),
            BanCommands(),
            DiceCommands(),
            MemoryCommands(db, memory, corrections, outbox),
            SuggestCommands(MoveSuggester(agents, access, scheduler, offers), outbox),
            PromptCommands(db, data_dir),
            UsageCommands(db, pricing, budget, spending),
            HelpCommands(),
        )
        dispatcher = CommandDispatcher(db, budget, keepers, handlers)
        self.router = MessageRouter(
            self.open, db, active, access, dispatcher, moves, sight, outbox, env
        )
        chats = PageChats(db, access, env)
        page_calls = (
            chats,
            UploadCalls(chats, imports, work),
            SetupCalls(chats, assets, outbox, cards, telling),
            TuningCalls(chats, assets, saved),
            CardCalls(db, editing),
            StoryCalls(db, chats),
            MemoryCalls(db, chats, corrections, work),
            TurnCalls(chats, assets),
            UsageCalls(db, pricing, env),
        )
        self.pages = WebUIPages(self.open, env, page_calls)

    async def open(self) -> None:
        """Raises `UserError` while the database cannot be opened; the next call tries again."""
        async with self._opening:
            if self.db.is_connected and self.db.was_replaced:
                await self._stop_work()
            if not self.db.is_connected:
                await self.db.connect()
                self._timers.start(self.upkeep.run())
                self._timers.start(keep_up(self.db))
                self.extensions.load()
                await self._active.refresh(self.db)
                await self.memory.resume(self.outbox.host.serves)
                await self._scheduler.resume()

    async def settle(self) -> None:
        """Wait until all that has arrived is answered."""
        for tasks in (self.router.tasks, self._work, self.outbox.tasks):
            await tasks.settle()

    async def close(self) -> None:
        """Messages in hand get a moment to be stored, and stored replies a moment to be sent."""
        await self.router.close(STORE_GRACE_SECONDS)
        try:
            await self._stop_work()
        finally:
            self._javascript.close()

    async def _stop_work(self) -> None:
        await self._timers.cancel()
        await self._work.cancel()
        self._scheduler.stop()
        with suppress(TimeoutError):
            await asyncio.wait_for(self._ledger.store(), STORE_GRACE_SECONDS)
        await asyncio.gather(self._tools.close(), self.outbox.tasks.cancel(SEND_GRACE_SECONDS))
        await self.db.close()
