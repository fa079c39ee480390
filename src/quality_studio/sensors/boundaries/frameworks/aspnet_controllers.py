"""ASP.NET Core's controllers."""

import re

from quality_studio.index.expressions import CallSite
from quality_studio.index.languages.csharp import modifiers_of
from quality_studio.index.nodes import child_of, field_text, parts_of, text_of
from quality_studio.index.scopes import DeclarationNode, reference_to
from quality_studio.sensors.boundaries.access import shown_by_decorators
from quality_studio.sensors.boundaries.facts import ANY, VERBS, Entry, Mount, Router
from quality_studio.sensors.boundaries.source import Source

ALL_CONTROLLERS = "*controllers"
CONVENTIONAL_ROUTE = "${route}"
_VERB_ATTRIBUTES = {f"Http{verb.title()}": verb.upper() for verb in VERBS}
_TYPE_NAME = re.compile(r"(?:\w+(?:\.|::))*(\w+)")  # without its namespace and its type arguments


def read_controllers(source: Source) -> None:
    classes = [declaration for declaration in source.declarations if declaration.node.type == "class_declaration"]
    controllers = [declaration for declaration in classes if _is_controller(source, declaration)]
    bases: set[str] = set()
    for controller in controllers:
        bases.update(reference_to(base.node) for base in _lineage(source, controller)[1:])
    for controller in controllers:
        # An abstract class is never routed. One with no subclass here stands in for those in other files.
        if "abstract" not in modifiers_of(controller.node) or reference_to(controller.node) not in bases:
            _read_controller(source, controller)


def _base_names(declaration: DeclarationNode) -> list[str]:
    names = []
    for base in parts_of(child_of(declaration.node, "base_list")):
        if name := _TYPE_NAME.match(text_of(base)):
            names.append(name[1])
    return names


def _lineage(source: Source, declaration: DeclarationNode) -> list[DeclarationNode]:
    """Returns the class and its base classes, the nearest first, as far as they are in this file."""
    lineage = [declaration]
    while bases := _base_names(lineage[-1]):
        namesakes = [other for other in source.declarations if other.is_class and other.name == bases[0]]
        base = next((other for other in namesakes if other not in lineage), None)
        if base is None:
            break
        lineage.append(base)
    return lineage


def _is_controller(source: Source, declaration: DeclarationNode) -> bool:
    names = []
    for ancestor in _lineage(source, declaration):
        if ancestor.decorator("ApiController"):
            return True
        names += [ancestor.name, *_base_names(ancestor)]
    if any(name.endswith(("Controller", "ControllerBase")) for name in names):
        return True
    # A name such as `UsersControllerV2` or `ControllerFactory` may be either.
    return any("Controller" in name for name in names) and _has_route_attribute(source, declaration)


def _has_route_attribute(source: Source, declaration: DeclarationNode) -> bool:
    for member in (declaration, *source.members(declaration)):
        if any(_is_route(attribute) for attribute in member.decorators):
            return True
    return False


def _is_route(attribute: CallSite) -> bool:
    return attribute.name == "Route" or attribute.name in _VERB_ATTRIBUTES


def _all_members(source: Source, controller: DeclarationNode) -> list[DeclarationNode]:
    """Returns the class's own members, and those that it inherits from classes in this file."""
    members: list[DeclarationNode] = []
    for ancestor in reversed(_lineage(source, controller)):
        inherited = members
        members = []
        for member in source.members(ancestor):
            modifiers = modifiers_of(member.node)
            replaced = _replaced_by(member, inherited)
            if replaced and not modifiers.isdisjoint({"override", "new"}):
                inherited.remove(replaced)
            if replaced and "override" in modifiers:
                member = _overriding(member, replaced)
            members.append(member)
        members += inherited
    return members


def _replaced_by(member: DeclarationNode, inherited: list[DeclarationNode]) -> DeclarationNode | None:
    """Returns the overload with the most parameter types in common. Those of a generic base class have other names."""
    types = _parameter_types(member)

    def types_in_common(other: DeclarationNode) -> int:
        return sum(own == theirs for own, theirs in zip(types, _parameter_types(other), strict=True))

    overloads = [other for other in inherited if other.name == member.name and len(other.parameters) == len(types)]
    return max(overloads, key=types_in_common, default=None)


def _parameter_types(method: DeclarationNode) -> list[str]:
    return [field_text(parameter, "type") for parameter in method.parameters]


def _overriding(member: DeclarationNode, base: DeclarationNode) -> DeclarationNode:
    """Returns an override with the attributes that it inherits. Routes of its own replace those of the base."""
    if not member.decorators:
        return base
    inherited = base.decorators
    if any(_is_route(attribute) for attribute in member.decorators):
        inherited = [attribute for attribute in inherited if not _is_route(attribute)]
    return member._replace(decorators=member.decorators + inherited)


def _read_controller(source: Source, controller: DeclarationNode) -> None:
    attributes: list[CallSite] = []
    prefixes: list[str] = []
    for ancestor in _lineage(source, controller):
        attributes += ancestor.decorators
        prefixes = prefixes or _route_templates(source, ancestor.decorators)
    router = reference_to(controller.node)
    source.facts.routers[router] = Router("aspnet", access=shown_by_decorators(attributes))
    source.facts.mounts.append(Mount(ALL_CONTROLLERS, router))
    for action in _all_members(source, controller):
        if not _is_action(action):
            continue
        tokens = {
            "controller": controller.name.removesuffix("Controller"),
            "action": _action_name(source, action),
            "area": _area(source, attributes),
        }
        for method, template in _methods_and_templates(source, action):
            for path in _full_templates(prefixes, template):
                source.facts.entries.append(
                    Entry(
                        kind="http",
                        framework="aspnet",
                        name=_fill_in(path, tokens),
                        line=action.line,
                        handler=action.title,
                        access=shown_by_decorators(action.decorators),
                        router=router,
                        methods=(method,),
                    )
                )


def _is_action(member: DeclarationNode) -> bool:
    modifiers = modifiers_of(member.node)
    if member.node.type != "method_declaration" or "public" not in modifiers or member.decorator("NonAction"):
        return False
    return "static" not in modifiers and (bool(member.decorators) or "override" not in modifiers)


def _action_name(source: Source, action: DeclarationNode) -> str:
    if attribute := action.decorator("ActionName"):
        return source.string(attribute.arg(0))
    return action.name.removesuffix("Async")


def _area(source: Source, attributes: list[CallSite]) -> str:
    for attribute in attributes:
        if attribute.name == "Area":
            return source.string(attribute.arg(0))
    return "[area]"


def _fill_in(template: str, tokens: dict[str, str]) -> str:
    for token, text in tokens.items():
        template = template.replace(f"[{token}]", text).replace(f"[{token.title()}]", text)
    return template


def _route_templates(source: Source, attributes: list[CallSite]) -> list[str]:
    return [source.string(attribute.arg(0, "template")) for attribute in attributes if attribute.name == "Route"]


def _methods_and_templates(source: Source, action: DeclarationNode) -> list[tuple[str, str]]:
    """Returns the routes of an action. A verb without a template of its own applies to each `[Route]`."""
    routes = []
    bare_methods = []
    for attribute in action.decorators:
        if attribute.name not in _VERB_ATTRIBUTES:
            continue
        method = _VERB_ATTRIBUTES[attribute.name]
        if own_template := attribute.arg(0, "template"):
            routes.append((method, source.string(own_template)))
        else:
            bare_methods.append(method)
    templates = _route_templates(source, action.decorators)
    if bare_methods or templates or not routes:
        for method in bare_methods or [ANY]:
            for template in templates or [""]:
                routes.append((method, template))
    return routes


def _full_templates(prefixes: list[str], template: str) -> list[str]:
    if template.startswith(("/", "~/")):
        return [template.removeprefix("~")]
    if prefixes:
        return [f"{prefix.rstrip('/')}/{template}" for prefix in prefixes]
    # With no template at all, the address follows from a convention that is set elsewhere.
    return [template or f"{CONVENTIONAL_ROUTE}/[controller]/[action]"]
