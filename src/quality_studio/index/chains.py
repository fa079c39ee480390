"""Expressions as the index stores them: a root and the steps taken from it, joined in one string.

`shop.open().total` is the root `shop` and the steps `open`, CALL and `total`. A local variable is replaced by the
chain of its type or value, so a chain has the same meaning anywhere in its file.
"""

SEPARATOR = "\t"

# A root is a name at the top level of the file, or one of these.
UNKNOWN = "?"
EXTERNAL = "!"  # known to be none of the repository's types: a literal, say
GLOBAL = "@"  # the outermost namespace
# These roots are followed by a module, or by the qualified name of a type of the file.
MODULE = "<"
THIS = "="
SUPER = "%"
SCOPE = "~"  # the next step is any name that the type's code can see
TYPE_SCOPE = "^"  # the same, where only a type can stand

# A step is the name of a member, or one of these.
CALL = "()"
NEW = "new()"  # a call that makes an instance, also of a plain function
RESULT = "#"  # with a position after it: one of several results of the call before it
CALLBACK = ">"  # see `callback_parameter`
ELEMENT = "[]"
COLLECTION = "*"  # a list or map of what came before

_LONGEST = 400


def step(chain: str, name: str) -> str:
    if len(chain) > _LONGEST:
        chain = UNKNOWN
    if chain == UNKNOWN and name in (CALL, NEW, ELEMENT, COLLECTION):
        return UNKNOWN
    return chain + SEPARATOR + name


def steps(chain: str, dotted_name: str) -> str:
    for name in dotted_name.split("."):
        chain = step(chain, name.strip())
    return chain


def callback_parameter(argument: int, position: int) -> str:
    """Returns the step from a function to a parameter of the callback that it takes as that argument."""
    return f"{CALLBACK}{argument},{position}"


def last_step(chain: str) -> str:
    return chain.rpartition(SEPARATOR)[2]


def is_plain_name(chain: str) -> bool:
    """Tells whether the chain only names something, as an import or an alias does."""
    if chain.startswith((UNKNOWN, EXTERNAL, THIS, SUPER)):
        return False
    return CALL not in chain and ELEMENT not in chain and CALLBACK not in chain
