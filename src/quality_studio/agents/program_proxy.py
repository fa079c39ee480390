"""Finds the proxy that an agent program will use, and keeps its requests to this machine away from any."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal
from urllib.parse import urlsplit

from quality_studio.agents.user_settings import Provider, settings_error
from quality_studio.system.proxies import Proxy, is_loopback, proxy_for, through, with_direct_loopback

PROXY_VARIABLES = ("http_proxy", "https_proxy", "all_proxy", "no_proxy")
UNKNOWN_HOST = "https://provider.invalid"  # stands for a hosted provider whose address only the program knows


@dataclass(frozen=True, kw_only=True)
class ProxyRules:
    """How one program reads the proxy variables."""

    order: tuple[Literal["own", "https", "http", "all"], ...]  # "own" is the variable of the endpoint's scheme
    schemes: tuple[str, ...] = ("http", "https")
    reads_system_settings: bool = False  # of macOS and Windows, where no variable names a proxy
    # What the program reads from a file and lays over its environment, where we cannot change it.
    fixed: Mapping[str, str] = field(default_factory=dict)
    fixed_in: str = ""


def with_proxy(provider: Provider, rules: ProxyRules) -> Provider:
    """Names the proxy in the provider's destination, and sets its environment so that the program agrees."""
    env = proxy_environment(provider.env, provider.urls, rules)
    destination = provider.destination
    proxies = [find_proxy(url, env, rules) for url in provider.urls]
    for proxy in dict.fromkeys(proxies):
        destination = through(destination, proxy)
    return replace(provider, destination=destination, env=env)


def proxy_environment(env: Mapping[str, str], urls: Sequence[str], rules: ProxyRules) -> dict[str, str]:
    """Returns the environment with each proxy variable in both letter cases, and with this machine in NO_PROXY."""
    result = {name: value for name, value in env.items() if name.lower() not in PROXY_VARIABLES}
    result |= _in_both_cases(env) | _in_both_cases(rules.fixed)
    if "all" not in rules.order:  # it is not named, so no later version of the program may use it either
        result.pop("all_proxy", None)
        result.pop("ALL_PROXY", None)
    for url in urls:
        _check_fixed_exemptions(url, result, rules)
        result = with_direct_loopback(result, url)
    return result


def find_proxy(url: str, env: Mapping[str, str], rules: ProxyRules) -> Proxy | None:
    """Returns the proxy for a request to `url`, given the result of `proxy_environment`."""
    variable = _deciding_variable(url, env, rules)
    if variable is None:
        if rules.reads_system_settings and not _in_both_cases(env):
            return proxy_for(url)
        return None
    scheme = variable.removesuffix("_proxy")
    if scheme != "all":  # some programs send every request to one scheme's proxy
        url = f"{scheme}://{url.partition('://')[2]}"
    only_that_proxy = {variable.upper(): env[variable], "no_proxy": env.get("no_proxy", "")}
    return proxy_for(url, only_that_proxy, schemes=rules.schemes)


def _deciding_variable(url: str, env: Mapping[str, str], rules: ProxyRules) -> str | None:
    for scheme in rules.order:
        variable = f"{scheme}_proxy"
        if scheme == "own":
            variable = f"{url.partition(':')[0].lower()}_proxy"
        if variable in env:
            return variable
    return None


def _in_both_cases(env: Mapping[str, str]) -> dict[str, str]:
    """Programs differ in which letter case wins. Here it is the lower one, as in curl."""
    variables = {}
    for name in PROXY_VARIABLES:
        if value := env.get(name) or env.get(name.upper()):
            variables[name] = value
            variables[name.upper()] = value
    return variables


def _check_fixed_exemptions(url: str, env: Mapping[str, str], rules: ProxyRules) -> None:
    """Refuses an endpoint on this machine if a NO_PROXY that we cannot change would let a proxy take its requests."""
    no_proxy = _in_both_cases(rules.fixed).get("no_proxy")
    if no_proxy is None or not is_loopback(url) or _deciding_variable(url, env, rules) is None:
        return
    host = urlsplit(url).hostname
    if not {"*", host} & set(no_proxy.replace(",", " ").split()):
        raise settings_error(
            f"NO_PROXY in {rules.fixed_in} lacks {host}, so requests to this machine would go to a proxy.",
            f"Add {host} to it.",
        )
