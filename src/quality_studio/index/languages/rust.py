"""Definitions in Rust."""

from __future__ import annotations

from typing import TYPE_CHECKING

from quality_studio.index.language import Head, Place, Rules
from quality_studio.index.nodes import child_of, compact, field_text, text_of

if TYPE_CHECKING:
    from tree_sitter import Node


def _conditions(place: Place) -> str:
    """The `#[cfg(...)]` attributes, which let items share a name."""
    attributes = (compact(text_of(attribute)) for attribute in place.attributes)
    return "".join(f"@{attribute[2:-1]}" for attribute in attributes if attribute.startswith("#[cfg("))


def _item(node: Node, place: Place) -> Head | None:
    body = node.child_by_field_name("body")
    if body is None and node.type == "mod_item":
        return None
    of_trait = place.owner.type == "trait_item" or place.owner.child_by_field_name("trait") is not None
    public = of_trait or child_of(node, "visibility_modifier") is not None
    variant = ("@mod" if node.type == "mod_item" else "") + _conditions(place)
    name = field_text(node, "name")
    return Head("function" if node.type == "function_item" else "type", name, body, public, variant=variant)


def _impl(node: Node, place: Place) -> Head:
    owner, trait = compact(field_text(node, "type")), compact(field_text(node, "trait"))
    qualified = (f"<{owner} as {trait}>" if trait else owner) + _conditions(place)
    variant = "@impl" + compact(field_text(node, "type_parameters"))
    return Head("type", owner.partition("<")[0] or owner, node.child_by_field_name("body"), True, qualified, variant)


def _macro(node: Node, place: Place) -> Head:
    name = field_text(node, "name")
    return Head("function", name, child_of(node, "{", "(", "["), variant="!" + _conditions(place))


RULES = Rules(
    {
        **{f"{kind}_item": _item for kind in ("function", "struct", "enum", "union", "trait", "mod")},
        "impl_item": _impl,
        "macro_definition": _macro,
    },
    opaque={"use_declaration", "attribute_item", "token_tree", "closure_expression", "field_declaration_list"},
)
