#!/usr/bin/env node
// Runs the native modelgate from this platform's package. The hook never comes through here:
// `modelgate init` wires the native program.

import { spawnSync } from "node:child_process";
import { createRequire } from "node:module";

const require = createRequire(import.meta.url);
const platform = `${process.platform}-${process.arch}`;
const nativePackage = `@modelgate/${platform}`;

/**
 * @param {string} message
 * @returns {never}
 */
function fail(message) {
  console.error(`modelgate: ${message}`);
  process.exit(2);
}

/** @returns {string} */
function nativeProgram() {
  /** @type {{ optionalDependencies: Record<string, string> }} */
  const manifest = require("./package.json");
  if (!(nativePackage in manifest.optionalDependencies)) {
    fail(`there is no ready-made program for ${platform}. Build it from source with Cargo.`);
  }
  const ending = process.platform === "win32" ? ".exe" : "";
  try {
    return require.resolve(`${nativePackage}/bin/modelgate${ending}`);
  } catch {
    fail(
      `${nativePackage}, which holds the program, is not installed. ` +
        "It is an optional dependency: install modelgate again without --omit=optional.",
    );
  }
}

const program = nativeProgram();
const { error, signal, status } = spawnSync(program, process.argv.slice(2), { stdio: "inherit" });
if (error) fail(`cannot run ${program}: ${error.message}`);
if (signal) process.kill(process.pid, signal);
process.exitCode = status ?? 2;
