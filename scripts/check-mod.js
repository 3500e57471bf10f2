// Usage: node scripts/check-mod.js CLIENT
// Has the real client validate hook/mod, and saves its TypeScript declarations as
// target/mod-types/claude-code.d.ts. They are the client's own text, so they are never committed.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { cpSync, mkdtempSync, readdirSync, rmSync } from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { basename, join, resolve } from "node:path";

const DECLARATIONS = "claude-code.d.ts";
const client = resolve(process.argv[2] ?? "");
const home = mkdtempSync(join(tmpdir(), "check-mod-"));
process.on("exit", () => rmSync(home, { recursive: true }));

// No answer is needed, so the client's API and its proxy are a mock that refuses everything.
const api = createServer((_, response) => response.writeHead(400).end("{}"));
await once(api.listen(0, "127.0.0.1").unref(), "listening");
const { port } = /** @type {import("node:net").AddressInfo} */ (api.address());

/**
 * @param {string[]} args
 * @param {"inherit" | "ignore"} output
 * @returns {Promise<number | null>} the exit status
 */
async function claude(args, output) {
  const env = {
    HOME: home,
    TMPDIR: home,
    CLAUDE_CODE_TMPDIR: home,
    ANTHROPIC_API_KEY: "dummy",
    ANTHROPIC_BASE_URL: `http://127.0.0.1:${port}`,
    HTTPS_PROXY: `http://127.0.0.1:${port}`,
    NO_PROXY: "127.0.0.1",
    CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
    DISABLE_AUTOUPDATER: "1",
    AWS_EC2_METADATA_DISABLED: "true",
    PATH: home,
  };
  const child = spawn(client, args, { cwd: home, env, stdio: ["ignore", output, "inherit"] });
  const [status] = await once(child, "exit");
  return status;
}

// Loading this skill writes the declarations, before the request that the mock refuses.
await claude(["--print", "/plugin-authoring"], "ignore");
const files = readdirSync(home, { recursive: true, encoding: "utf8" });
const written = files.find((file) => basename(file) === DECLARATIONS);
if (!written) throw new Error(`${client} wrote no ${DECLARATIONS}; it may be too old for mods`);
cpSync(join(home, written), join("target/mod-types", DECLARATIONS));

process.exitCode = (await claude(["plugin", "validate", resolve("hook/mod")], "inherit")) ?? 1;
