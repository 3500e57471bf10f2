// Usage: node registry.js TARBALL...
// A read-only npm registry on loopback, so that npm installs the packages as it would published
// ones. Prints its address.

import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";

/** @type {Map<string, string | Buffer>} */
const documents = new Map();

const server = createServer((request, response) => {
  const document = documents.get(decodeURIComponent(request.url ?? ""));
  response.writeHead(document ? 200 : 404).end(document ?? "{}");
});

server.listen(0, "127.0.0.1", () => {
  const { port } = /** @type {import("node:net").AddressInfo} */ (server.address());
  const address = `http://127.0.0.1:${port}`;
  for (const file of process.argv.slice(2)) {
    /** @type {{ name: string, version: string }} */
    const manifest = JSON.parse(
      execFileSync("tar", ["-xzOf", file, "package/package.json"], { encoding: "utf8" }),
    );
    const { name, version } = manifest;
    const tarball = `/${name}/-/${version}.tgz`;
    const versions = { [version]: { ...manifest, dist: { tarball: address + tarball } } };
    documents.set(`/${name}`, JSON.stringify({ name, "dist-tags": { latest: version }, versions }));
    documents.set(tarball, readFileSync(file));
  }
  console.log(address);
});
