"""MaiBot's models, through its SDK."""

import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from maibot_sdk.context import PluginContext

from ...assembler.blocks import Message
from ...log import logger
from ...scene.ports import Completion, Embeddings, Failure, ModelCatalog, ModelError
from ..endpoints.bodies import openai_content
from .failed_prompts import FailedPrompts
from .model_config import ModelConfigFile
from .retries import RELAY_TIMEOUTS, requests_before_answer, requests_of_failure, timeout_advice

EMBED_SECONDS = 120

# The host replaces the provider's error with a sentence of its own, which differs by status.
_FAILURES: dict[Failure, tuple[str, ...]] = {
    # Whoever stopped waiting, the host or a relay, the model may still be writing.
    "timeout": ("超时", "timeout", "time-out", "timed out", *RELAY_TIMEOUTS),
    "task": ("未找到名为", "没有可用的模型"),
    "key": ("API-Key", "余额不足", "拒绝访问"),
    "rate": ("过于频繁",),
    "refused": ("参数不正确", "Not Found", "请求体过大", "帧大小", "Error code: 4"),
    "empty": ("为空", "空回复"),
    "network": ("连接异常", "Connection"),
}


@dataclass(frozen=True)
class MaiBotModels:
    """The model port in MaiBot."""

    _ctx: PluginContext
    _config: ModelConfigFile = field(default_factory=ModelConfigFile)
    failed_prompts: FailedPrompts = field(default_factory=FailedPrompts, kw_only=True)
    clock: Callable[[], float] = field(default=time.monotonic, kw_only=True)

    def catalog(self) -> ModelCatalog:
        return self._config.catalog()

    async def generate(
        self,
        messages: Sequence[Message],
        *,
        task: str,
        model: str,
        params: Mapping[str, Any],
        timeout: float,
    ) -> Completion:
        tried, began = self._config.tried_for(task, model), self.clock()
        try:
            with self.failed_prompts.removed_afterwards():
                result = await self._ctx.llm.generate(
                    _for_host(messages),
                    task_name=task,
                    model_name=model,
                    temperature=params.get("temperature"),
                    max_tokens=params.get("max_tokens"),
                    timeout_ms=int(timeout * 1000),
                )
        except Exception as error:  # The host's RPCError cannot be imported from the SDK.
            result = {"error": error}
        seconds = self.clock() - began
        if not result.get("success"):
            kind = _failure(cause := str(result.get("error")))
            raise ModelError(
                kind,
                requests=requests_of_failure(tried, kind, cause, seconds),
                advice=timeout_advice(tried, task, cause) if kind == "timeout" else None,
            )
        return Completion(
            result["response"],
            answered := result.get("model_name") or "",
            result.get("prompt_tokens") or 0,
            result.get("completion_tokens") or 0,
            result.get("prompt_cache_hit_tokens") or 0,
            unseen=requests_before_answer(tried, answered, seconds),
        )

    async def embed(self, texts: Sequence[str]) -> Embeddings | None:
        try:
            with self.failed_prompts.removed_afterwards():
                answer = await self._ctx.llm.embed(
                    texts=list(texts), timeout_ms=EMBED_SECONDS * 1000
                )
        except Exception as error:
            logger.warning("Embedding failed: {}", error)
            return None
        results = answer.get("results") or []
        models = {result["model_name"] for result in results}
        if len(models) != 1:  # A task with several models may answer with a mix.
            return None
        return Embeddings(models.pop(), [result["embedding"] for result in results])


def _failure(cause: str) -> Failure:
    said = cause.lower()
    kinds = (kind for kind, signs in _FAILURES.items() if any(s.lower() in said for s in signs))
    return next(kinds, "server")


def _for_host(messages: Sequence[Message]) -> list[dict[str, Any]]:
    """The host drops names, fails on an empty message, and joins assistant messages with no gap."""
    sent: list[dict[str, Any]] = []
    for message in (message for message in messages if message["content"]):
        if sent and message["role"] == sent[-1]["role"] == "assistant":
            sent[-1]["content"] += f"\n\n{message['content']}"
        else:
            sent.append({"role": message["role"], "content": openai_content(message)})
    return sent
