// Builds sr-lsp.vsix: the bundled extension, with the server's wheel inside it.

import { execFileSync } from "node:child_process";
import { copyFileSync, rmSync } from "node:fs";
import process from "node:process";

import { createVSIX } from "@vscode/vsce";
import { build } from "esbuild";

const python = process.env.PYTHON ?? (process.platform === "win32" ? "python" : "python3");

rmSync("dist", { recursive: true, force: true });
await build({
  entryPoints: ["src/extension.ts"],
  outdir: "dist",
  bundle: true,
  minify: true,
  platform: "node",
  external: ["vscode"],
});
await build({ entryPoints: ["src/page/page.ts"], outdir: "dist", bundle: true, minify: true });
const wheel = [
  "wheel",
  "--quiet",
  "--disable-pip-version-check",
  "--no-deps",
  "--wheel-dir",
  "dist",
];
execFileSync(python, ["-m", "pip", ...wheel, ".."], { stdio: "inherit" });
copyFileSync("../sr_lsp/report/html.css", "dist/report.css");
copyFileSync("../LICENSE", "dist/LICENSE");
await createVSIX({
  packagePath: "sr-lsp.vsix",
  dependencies: false,
  allowMissingRepository: true,
  skipLicense: true,
});
