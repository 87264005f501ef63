"""Any search API that answers in JSON, read by a field mapping."""

from typing import Any, ClassVar

import orjson

from striver.engines.engine import HttpEngine
from striver.engines.options import JsonOptions
from striver.engines.question import Question
from striver.engines.replies import EngineReply, ReplyReader

_ADVICE = 'Set `results` to the path of the list of results, or to "" if it stands alone.'


class JsonApi(HttpEngine[JsonOptions]):
    status_advice: ClassVar = {
        400: "Check `query_param`, `size_param` and `params`.",
        405: "Check `method`.",
    }

    def screen(self, question: Question) -> None:
        super().screen(question)
        self._text(question)

    def _text(self, question: Question) -> str:
        operators = {str(name): own for name, own in self.options.operators.items()}
        return question.translated(operators, signed=False)

    async def search(self, question: Question) -> EngineReply:
        options = self.options
        params: dict[str, Any] = {options.query_param: self._text(question)}
        if options.size_param:
            params[options.size_param] = options.size
        if options.method == "GET":
            body = await self.get(options.url, params)
        else:
            content = orjson.dumps(params | options.params)
            body = await self.connection.json("POST", options.url, content=content)
        reader = ReplyReader(options.results, options.total, options.score, _ADVICE)
        mapping = options.model_copy(update={"base_url": options.base_url or options.url})
        return reader.read(body, mapping, options.size)
