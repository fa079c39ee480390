// Builds the UI into the given folder, by default the server's. A server that runs meanwhile never misses a file.
import { randomUUID } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import { fileURLToPath } from "node:url";
import { build } from "vite";

// A page that is open still loads its views from the build that it came from.
const KEEP_OLD_ASSETS_MS = 60 * 60 * 1000;

const root = fileURLToPath(new URL("..", import.meta.url));
const target = path.resolve(process.argv[2] ?? path.join(root, "../src/quality_studio/server/static"));
const staging = path.join(target, `.build-${randomUUID()}`);
const assets = path.join(target, "assets");

try {
  await build({ root, logLevel: "warn", build: { outDir: staging, emptyOutDir: true } });
  fs.mkdirSync(assets, { recursive: true });
  for (const name of fs.readdirSync(path.join(staging, "assets"))) {
    fs.renameSync(path.join(staging, "assets", name), path.join(assets, name));
  }
  fs.renameSync(path.join(staging, "index.html"), path.join(target, "index.html"));
} finally {
  fs.rmSync(staging, { recursive: true, force: true });
}

for (const name of fs.readdirSync(assets)) {
  const file = path.join(assets, name);
  const written = fs.statSync(file, { throwIfNoEntry: false })?.mtimeMs;
  if (written < Date.now() - KEEP_OLD_ASSETS_MS) fs.rmSync(file, { force: true });
}
