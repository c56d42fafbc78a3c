/** Finding the server: the user's own, or the wheel that we carry, in a private environment. */

import { execFile, spawn } from "node:child_process";
import { createHash } from "node:crypto";
import { existsSync } from "node:fs";
import { mkdir, readdir, readFile, rm } from "node:fs/promises";
import { join } from "node:path";
import { promisify } from "node:util";

import * as vscode from "vscode";
import { Executable } from "vscode-languageclient/node";

import { systemInterpreters } from "./python";

const IS_WINDOWS = process.platform === "win32";
const INTERPRETERS = IS_WINDOWS
  ? ["py", "python"]
  : ["python3", "python3.14", "python3.13", "python3.12", "python3.11", "python"];

export async function findServer(
  context: vscode.ExtensionContext,
  log: vscode.LogOutputChannel,
): Promise<Executable & { isNew?: boolean }> {
  // Every program starts here and not in the workspace, whose files could stand in for it.
  const storage = context.globalStorageUri.fsPath;
  await mkdir(storage, { recursive: true });
  const options = { cwd: storage };
  const own = vscode.workspace.getConfiguration("sr-lsp").get<string>("serverPath");
  if (own) {
    log.info(`Using ${own}, from sr-lsp.serverPath.`);
    return { command: own, args: ["serve"], options };
  }
  const wheel = await bundledWheel(context);
  const name = `server-${createHash("sha256")
    .update(await readFile(wheel))
    .digest("hex")
    .slice(0, 12)}`;
  const python = join(storage, name, IS_WINDOWS ? "Scripts/python.exe" : "bin/python");
  const isNew = !existsSync(python);
  if (isNew) {
    for (const old of (await readdir(storage)).filter((each) => each.startsWith("server-"))) {
      await rm(join(storage, old), { recursive: true, force: true }).catch((error: Error) =>
        log.warn(error.message),
      );
    }
    const args = ["-I", context.asAbsolutePath("server/install.py"), wheel, join(storage, name)];
    await install({ command: await findPython(storage, log), args, options }, log);
  }
  log.info(`Using the extension's own server, in ${join(storage, name)}.`);
  return { command: python, args: ["-P", "-m", "sr_lsp", "serve"], options, isNew };
}

async function bundledWheel(context: vscode.ExtensionContext): Promise<string> {
  const folder = context.asAbsolutePath("dist");
  const name = (await readdir(folder)).find((each) => each.endsWith(".whl"));
  if (!name) {
    throw new Error("This build of the extension carries no server. Set sr-lsp.serverPath.");
  }
  return join(folder, name);
}

async function findPython(cwd: string, log: vscode.LogOutputChannel): Promise<string> {
  const test = "import sys, ensurepip; sys.exit(sys.version_info < (3, 11))";
  for (const candidate of [...INTERPRETERS, ...(await systemInterpreters())]) {
    try {
      await promisify(execFile)(candidate, ["-I", "-c", test], { cwd, timeout: 30_000 });
      return candidate;
    } catch {
      log.info(`${candidate} is missing, is older than Python 3.11, or has no ensurepip.`);
    }
  }
  throw new Error(
    "It needs Python 3.11 or newer, with its venv module. Install that, or set sr-lsp.serverPath.",
  );
}

function install(
  { command, args = [], options }: Executable,
  log: vscode.LogOutputChannel,
): Thenable<void> {
  const location = vscode.ProgressLocation.Notification;
  return vscode.window.withProgress(
    { location, title: "Self-Refine is installing its server" },
    (progress) =>
      new Promise<void>((resolve, reject) => {
        const child = spawn(command, args, { cwd: options?.cwd });
        let lastLine = "";
        const read = (data: Buffer): void => {
          const text = data.toString().trim();
          log.info(text);
          lastLine = text.split("\n").at(-1) ?? "";
          const step = /^(Collecting [\w.-]+|Installing collected packages)/m.exec(text);
          if (step) {
            progress.report({ message: step[0] });
          }
        };
        child.stdout.on("data", read);
        child.stderr.on("data", read);
        child.on("error", reject);
        child.on("close", (status) => (status === 0 ? resolve() : reject(new Error(lastLine))));
      }),
  );
}
