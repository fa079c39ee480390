"""The local agent's child process: loads one model, then answers each `Request` line with a `WorkerEvent`."""

import json
import os
import sys
from pathlib import Path
from typing import Any

import mistralrs
import msgspec

from quality_studio.agents.contract import Failure, Reply, Request
from quality_studio.agents.failures import cut_off, without_credentials
from quality_studio.agents.local import WorkerEvent
from quality_studio.agents.local_schema import bounded, mark_full_lists, replace_texts, stand_ins
from quality_studio.agents.local_weights import ShowProgress, find_weights, load
from quality_studio.catalog.context import folder_config
from quality_studio.catalog.names import model_folder
from quality_studio.errors import QualityError
from quality_studio.formats.usage import Usage
from quality_studio.system.text import decode, one_line, printable

_CHARACTERS_PER_TOKEN = 3  # on the low side for code and for prose
_LONGEST_ANSWER = 6_000  # tokens: what a CPU can write within a call's time limit
# Free white space is the one way to ramble that a schema leaves open.
_FIXED_SPACING = {"x-guidance": {"whitespace_flexible": False, "item_separator": ", ", "key_separator": ": "}}


class _AddedToken(msgspec.Struct):
    content: str
    special: bool = False


class _TokenizerFile(msgspec.Struct):
    added_tokens: tuple[_AddedToken, ...] = ()


class _LoadedModel:
    def __init__(self, model: str, show_progress: ShowProgress) -> None:
        folder = find_weights(model, show_progress)
        self._runner = load(folder, show_progress)
        self._context = folder_config(folder).max_position_embeddings
        self._control_tokens = _control_tokens(folder)
        self._name = model
        if model_folder(model):
            self._name = folder.name  # stored documents hold no absolute path

    def answer(self, request: Request) -> WorkerEvent:
        prompt_tokens = (len(request.system) + len(request.prompt)) // _CHARACTERS_PER_TOKEN
        answer_tokens = min(self._context - prompt_tokens, self._context // 6, _LONGEST_ANSWER)
        schema = bounded(request.schema, answer_tokens * _CHARACTERS_PER_TOKEN)
        look_alikes = stand_ins(schema)
        chat = mistralrs.ChatCompletionRequest(
            messages=[
                {"role": "system", "content": self._defuse(request.system)},
                {"role": "user", "content": self._defuse(request.prompt)},
            ],
            model="default",
            grammar=json.dumps(replace_texts(schema, look_alikes) | _FIXED_SPACING),
            grammar_type="json_schema",
            max_tokens=2 * _LONGEST_ANSWER,
            temperature=0,
            enable_thinking=False,
        )
        try:
            response: Any = self._runner.send_chat_completion_request(chat)
        except ValueError as error:
            return self._rejected(error)
        usage = Usage(input_tokens=response.usage.prompt_tokens, output_tokens=response.usage.completion_tokens)
        choice = response.choices[0]
        if choice.finish_reason != "stop":
            return WorkerEvent(failure=cut_off(usage))
        originals = {look_alike: original for original, look_alike in look_alikes.items()}
        answer = replace_texts(json.loads(choice.message.content), originals)
        mark_full_lists(answer, schema)
        return WorkerEvent(reply=Reply(json.dumps(answer, ensure_ascii=False), usage, self._name))

    def _rejected(self, error: ValueError) -> WorkerEvent:
        message = _clean(f"The local model cannot take this request: {error}")
        if str(self._context) in str(error):  # it names the context only for a prompt that does not fit
            failure = Failure("rejected", message, rejection="promptTooLong", context_tokens=self._context)
        else:
            failure = Failure("rejected", message, rejection="refused")
        return WorkerEvent(failure=failure)

    def _defuse(self, text: str) -> str:
        """Breaks up control tokens such as `<|im_end|>`, with which reviewed text could end its turn."""
        for token in self._control_tokens:
            text = text.replace(token, f"{token[0]}\N{ZERO WIDTH SPACE}{token[1:]}")
        return text


def _control_tokens(folder: Path) -> list[str]:
    tokenizer = msgspec.json.decode(decode((folder / "tokenizer.json").read_bytes()), type=_TokenizerFile)
    return [token.content for token in tokenizer.added_tokens if token.special and len(token.content) > 1]


def _clean(message: str) -> str:
    return printable(one_line(without_credentials(message, os.environ), 700))


def _not_loaded(message: str) -> WorkerEvent:
    return WorkerEvent(failure=Failure("setup", _clean(message)))


def main(model: str) -> None:
    events = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # the native library logs to standard output

    def send(event: WorkerEvent) -> None:
        events.write(msgspec.json.encode(event) + b"\n")
        events.flush()

    try:
        loaded_model = _LoadedModel(model, lambda text: send(WorkerEvent(progress=text)))
    except QualityError as error:
        send(_not_loaded(str(error)))
        return
    except (OSError, ValueError) as error:
        step = "Choose a text model that mistralrs supports, or serve this one and use the api agent."
        send(_not_loaded(f"Cannot load {model}: {one_line(str(error), 300).rstrip('.')}. {step}"))
        return
    send(WorkerEvent(loaded=True))
    for line in sys.stdin.buffer:
        send(loaded_model.answer(msgspec.json.decode(line, type=Request)))


if __name__ == "__main__":
    main(sys.argv[1])
