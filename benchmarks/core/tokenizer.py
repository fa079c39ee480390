"""A real tokenizer for the stand-in's bill: o200k_base, from the table that an npm package ships."""

import base64
import json

import tiktoken

from benchmarks.core.packages import Package

TABLE = Package("npm", "js-tiktoken", "1.0.21", "JavaScript", ("dist/ranks/o200k_base.js",))


def token_counter():
    """A function from text to its number of tokens."""
    [module] = TABLE.files().values()
    table = json.loads(module.decode().removeprefix("export default ").strip().removesuffix(";"))
    ranks = {}
    for line in table["bpe_ranks"].splitlines():
        _, first, *tokens = line.split(" ")
        ranks |= {base64.b64decode(token): rank for rank, token in enumerate(tokens, int(first))}
    encoding = tiktoken.Encoding("o200k_base", pat_str=table["pat_str"], mergeable_ranks=ranks, special_tokens={})
    return lambda text: len(encoding.encode_ordinary(text))
