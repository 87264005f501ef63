"""What each kind of engine provides."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any, ClassVar, Generic, TypeVar

from striver.core.fields import FieldKind
from striver.engines.connection import Connection
from striver.engines.options import CommonOptions, HttpOptions
from striver.engines.question import Question
from striver.engines.replies import EngineError, EngineReply, LeftOut

Options = TypeVar("Options", bound=CommonOptions, covariant=True)
ServerOptions = TypeVar("ServerOptions", bound=HttpOptions, covariant=True)


class Engine(ABC, Generic[Options]):
    """One remote engine. Its coroutines raise EngineError, or LeftOut."""

    max_query_characters: ClassVar[int | None] = None
    has_fields: ClassVar[bool] = False
    """Whether this kind can filter, sort, count and browse at all."""
    is_steady: ClassVar[bool] = False
    """Whether it gives the same hits for as long as its documents stay the same."""

    def __init__(self, options: Options) -> None:
        self.options = options

    def screen(self, question: Question) -> None:
        """Raise LeftOut if that is sure without asking, and so whether or not the engine is up."""
        if not self.has_fields:
            question.require((), ())
            if question.is_browsing:
                raise LeftOut("it needs words to search for")

    @abstractmethod
    async def search(self, question: Question) -> EngineReply:
        """The best results for what a visitor typed; any, if they typed nothing."""

    async def fields(self, principals: tuple[str, ...]) -> Mapping[str, FieldKind]:
        """Those that this user can filter by."""
        return {}

    async def sample(self) -> EngineReply | None:
        """Some documents, whoever may see them; None if this kind cannot list any."""
        return None

    async def fetch(self, id: str, principals: tuple[str, ...]) -> EngineReply:
        """Whole documents, the one with this id among them; none if this kind has no such call."""
        return EngineReply(())

    def explain(self, error: EngineError) -> str:
        """The problem and its fix, for the operator."""
        return error.explanation

    @abstractmethod
    async def close(self) -> None:
        """Let go of connections and files."""


class HttpEngine(Engine[ServerOptions]):
    """One that is a server."""

    status_advice: ClassVar[Mapping[int, str]] = {}
    """What an HTTP status means for this kind, where the general advice would mislead."""

    def __init__(self, options: ServerOptions) -> None:
        super().__init__(options)
        self.connection = Connection(options, self.status_advice)

    async def get(
        self, url: str, params: Mapping[str, Any], headers: Mapping[str, str] | None = None
    ) -> Any:
        """Ask with the operator's own parameters added."""
        return await self.connection.json(
            "GET", url, {**params, **self.options.params}, headers=headers
        )

    def explain(self, error: EngineError) -> str:
        return self.connection.explain(error)

    async def close(self) -> None:
        await self.connection.close()
