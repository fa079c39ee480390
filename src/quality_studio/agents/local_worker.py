"""The local agent's child process: loads one model, then turns each line of `Request` into a line of `Event`."""

import json
import os
import sys
from pathlib import Path
from typing import Any

import mistralrs
import msgspec

from quality_studio.agents.contract import Failure, FailureKind, Reply, Request
from quality_studio.agents.failures import cut_off, without_credentials
from quality_studio.agents.local import Event
from quality_studio.agents.local_schema import bounded, stand_ins, swapped
from quality_studio.agents.local_weights import Say, find_weights, load
from quality_studio.catalog.context import folder_config
from quality_studio.catalog.names import model_folder
from quality_studio.errors import QualityError
from quality_studio.formats.usage import Usage
from quality_studio.system.text import decode, one_line, printable

_CHARACTERS_PER_TOKEN = 3  # on the low side for code and for prose
_LONGEST_ANSWER = 6_000  # tokens: what a CPU can write within an operation's time limit
# Free white space is the one way to ramble that a schema leaves open.
_FIXED_SPACING = {"x-guidance": {"whitespace_flexible": False, "item_separator": ", ", "key_separator": ": "}}


class _Token(msgspec.Struct):
    content: str
    special: bool = False


class _Tokenizer(msgspec.Struct):
    added_tokens: tuple[_Token, ...] = ()


class _Reviewer:
    def __init__(self, model: str, say: Say) -> None:
        folder = find_weights(model, say)
        self._runner = load(folder, say)
        self._context = folder_config(folder).max_position_embeddings
        self._control_tokens = _control_tokens(folder)
        self._name = folder.name if model_folder(model) else model  # stored documents hold no absolute path

    def answer(self, request: Request) -> Event:
        room = self._context - (len(request.system) + len(request.prompt)) // _CHARACTERS_PER_TOKEN
        schema = bounded(request.schema, min(room, self._context // 6, _LONGEST_ANSWER) * _CHARACTERS_PER_TOKEN)
        plain = stand_ins(schema)
        messages = [{"role": "system", "content": request.system}, {"role": "user", "content": request.prompt}]
        chat = mistralrs.ChatCompletionRequest(
            messages=[message | {"content": self._as_text(message["content"])} for message in messages],
            model="default",
            grammar=json.dumps(swapped(schema, plain) | _FIXED_SPACING),
            grammar_type="json_schema",
            max_tokens=2 * _LONGEST_ANSWER,
            temperature=0,
            enable_thinking=False,
        )
        try:
            response: Any = self._runner.send_chat_completion_request(chat)
        except ValueError as error:
            return _failed("rejected", f"The local model cannot take this request: {error}")
        usage = Usage(response.usage.prompt_tokens, response.usage.completion_tokens)
        if response.choices[0].finish_reason != "stop":
            return Event(failure=cut_off(usage))
        answer = swapped(json.loads(response.choices[0].message.content), {new: old for old, new in plain.items()})
        return Event(reply=Reply(json.dumps(answer, ensure_ascii=False), usage, self._name))

    def _as_text(self, text: str) -> str:
        """Breaks up control tokens such as `<|im_end|>`, with which reviewed text could end its turn."""
        for token in self._control_tokens:
            text = text.replace(token, f"{token[0]}\N{ZERO WIDTH SPACE}{token[1:]}")
        return text


def _control_tokens(folder: Path) -> list[str]:
    tokenizer = msgspec.json.decode(decode((folder / "tokenizer.json").read_bytes()), type=_Tokenizer)
    return [token.content for token in tokenizer.added_tokens if token.special and len(token.content) > 1]


def _failed(kind: FailureKind, message: str) -> Event:
    return Event(failure=Failure(kind, printable(one_line(without_credentials(message, os.environ), 700))))


def main(model: str) -> None:
    events = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # the native library logs to standard output

    def send(event: Event) -> None:
        events.write(msgspec.json.encode(event) + b"\n")
        events.flush()

    try:
        reviewer = _Reviewer(model, lambda text: send(Event(progress=text)))
    except QualityError as error:
        return send(_failed("setup", str(error)))
    except (OSError, ValueError) as error:
        step = "Choose a text model that mistralrs supports, or serve this one and use --agent api."
        return send(_failed("setup", f"Cannot load {model}: {one_line(str(error), 300).rstrip('.')}. {step}"))
    send(Event(loaded=True))
    for line in sys.stdin.buffer:
        send(reviewer.answer(msgspec.json.decode(line, type=Request)))
    return None


if __name__ == "__main__":
    main(sys.argv[1])
