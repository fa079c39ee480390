"""Small catalogs in the Token Economy format, with round prices."""

import json

from quality_studio.agents import registry
from quality_studio.catalog import routing
from quality_studio.catalog.models import load_catalog
from quality_studio.catalog.sync import sync

DEFAULTS = {rules.agent: rules.defaults for rules in registry.all_model_rules()}


def route(catalog, agent, level, kind, **options):
    return routing.route(catalog, registry.spec(agent).models, level, kind, **options)


def model(name, cli, tier, levels="low medium high", status="selectable", **more):
    fields = {"canonicalId": name, "cliId": cli, "capabilityTier": tier, "routingStatus": status}
    return fields | {"supportedThinkingLevels": levels.split()} | more


def step(name, model, thinking, rank, role="coreTask"):
    return {"id": name, "modelId": model, "thinkingLevel": thinking, "rank": rank, "workflowRole": role}


def period(start, prompt, answer, **more):
    return {"validFrom": f"{start}T00:00:00Z", "inputPerMTok": prompt, "outputPerMTok": answer} | more


def documents():
    policy = {
        "policyVersion": "2026-07-24",
        "aFieldOfTomorrow": "größe",
        "models": [
            model("wren", "codex", "light"),
            model("crow", "codex", "balanced", aliases=["caw"]),
            model("eagle", "codex", "frontier", "low medium high xhigh"),
            model("dodo", "codex", "frontier", status="deprecated"),
            model("otter", "claude-code", "frontier", status="fallbackOnly"),
        ],
        "routes": [
            step("eagle-top", "eagle", "xhigh", 3),
            step("wren-side", "wren", "high", 0, role="boundedPipelineDecision"),
            step("wren-low", "wren", "low", 0),
            step("crow-medium", "crow", "medium", 1),
            step("eagle-medium", "eagle", "medium", 2),
        ],
        "providerFallbacks": [{"forRouteIds": ["eagle-medium"], "modelId": "otter", "thinkingLevel": "high"}],
        "hardFloors": [
            {"minimumRouteId": "crow-medium", "triggers": ["unclearBug"]},
            {"minimumRouteId": "eagle-top", "triggers": ["securityBoundary"]},
        ],
    }
    caches = {"cacheReadPerMTok": 0.2, "cacheWritePerMTok": 2.5, "cacheWriteOneHourPerMTok": 4}
    large = {"minPromptTokens": 100_001, "inputPerMTok": 4, "outputPerMTok": 15, "cacheReadPerMTok": 0.5}
    dated = [period("2026-03-01", 2, 10, validTo="2026-08-31T23:59:59.9999999Z"), period("2026-09-01", 3, 15)]
    prices = [
        {"modelId": "crow", "vendor": "birds", "history": dated},
        {"modelId": "eagle", "history": [period("0001-01-01", 2, 10, promptSizeTiers=[large], **caches)]},
        {"modelId": "wren", "history": [period("0001-01-01", 1, 5, currency="EUR")]},
        {"modelId": "claude-opus-5-6", "history": [period("0001-01-01", 7, 70, cacheWritePerMTok=8.75)]},
        {"modelId": "gpt-4o"},
    ]
    result = {"benchmarkTypeId": "swe", "modelId": "caw", "reasoningEffort": "xHigh"}
    records = [
        result | {"score": 61.5, "publishedAt": "2026-09-01", "secondaryMetrics": {"costPerTaskUsd": 0.4}},
        result | {"score": 50, "publishedAt": "2026-08-01"},
    ]
    return {
        "model-routing-policy.json": policy,
        "model-prices.json": prices,
        "benchmark-results.json": {"records": records},
    }


def write(folder, files, encoding="utf-8"):
    folder.mkdir(parents=True, exist_ok=True)
    for name, document in files.items():
        (folder / name).write_text(json.dumps(document, indent=1, ensure_ascii=False), encoding, newline="\r\n")
    return str(folder)


def synced(folder, files=None):
    sync(write(folder, files or documents()))
    return load_catalog()
