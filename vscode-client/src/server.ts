/** The language client, and the questions that only an editor can put before a command. */

import * as vscode from "vscode";
import {
  LanguageClient,
  MessageType,
  Middleware,
  RevealOutputChannelOn,
  ShowMessageNotification,
  ShowMessageParams,
  State,
} from "vscode-languageclient/node";

import { findServer } from "./install";
import { chooseModel, hasModel } from "./model";
import { reviewNotification } from "./protocol";
import { Reviews } from "./reviews";
import { serverSettings } from "./settings";

const NEED_A_MODEL = ["sr-lsp.refine", "sr-lsp.critique", "sr-lsp.fix"];

/** VS Code cuts a message to one line, and so hides its cure, unless it has a button. */
function showInFull({ type, message }: ShowMessageParams): void {
  const show =
    type === MessageType.Error
      ? vscode.window.showErrorMessage
      : type === MessageType.Warning
        ? vscode.window.showWarningMessage
        : vscode.window.showInformationMessage;
  void show(message, "OK");
}

export class Server {
  private starting: Promise<LanguageClient | undefined> = Promise.resolve(undefined);

  constructor(
    private readonly context: vscode.ExtensionContext,
    private readonly reviews: Reviews,
    private readonly log: vscode.LogOutputChannel,
  ) {}

  /** Waits for an installation that is under way, and tries again after one that failed. */
  async ready(): Promise<LanguageClient | undefined> {
    return (await this.starting) ?? this.restart();
  }

  restart(): Promise<LanguageClient | undefined> {
    this.starting = this.stop().then(() =>
      this.start().catch((error: Error) => {
        void this.complain(error);
        return undefined;
      }),
    );
    return this.starting;
  }

  async stop(): Promise<void> {
    await (await this.starting)?.dispose();
  }

  async settingsChanged(): Promise<void> {
    await (
      await this.starting
    )?.sendNotification("workspace/didChangeConfiguration", { settings: null });
  }

  private async start(): Promise<LanguageClient> {
    const { isNew, ...executable } = await findServer(this.context, this.log);
    const client = new LanguageClient("sr-lsp", "Self-Refine", executable, {
      // A rubric may name any language. The server analyses only Python.
      documentSelector: ["file", "untitled"].map((scheme) => ({ scheme })),
      outputChannel: this.log,
      revealOutputChannelOn: RevealOutputChannelOn.Never,
      middleware: this.middleware(),
    });
    client.registerFeature({
      fillClientCapabilities: (capabilities) => (capabilities.experimental = { srLspReview: true }),
      initialize: () => undefined,
      getState: () => ({ kind: "static" }),
      clear: () => undefined,
    });
    client.onNotification(reviewNotification, (review) => this.reviews.update(review));
    client.onDidChangeState(
      ({ newState }) => newState === State.Stopped && this.reviews.closeAll(),
    );
    await client.start();
    client.onNotification(ShowMessageNotification.type, showInFull);
    if (isNew) {
      void this.welcome();
    }
    return client;
  }

  private middleware(): Middleware {
    return {
      workspace: {
        configuration: ({ items }) =>
          Promise.all(
            items.map(({ scopeUri }) =>
              serverSettings(this.context, scopeUri ? vscode.Uri.parse(scopeUri) : undefined),
            ),
          ),
      },
      executeCommand: async (command, [given], next) => {
        const argument = await this.completed(command, given as Record<string, unknown>);
        try {
          return argument && ((await next(command, [argument])) as unknown);
        } catch (error) {
          if (error instanceof vscode.CancellationError) {
            return undefined;
          }
          throw error;
        }
      },
    };
  }

  /** Undefined if the user backed out. */
  private async completed(
    command: string,
    argument: Record<string, unknown>,
  ): Promise<object | undefined> {
    if (NEED_A_MODEL.includes(command) && !(await hasModel(this.context))) {
      return (await chooseModel(this.context)) ? argument : undefined;
    }
    if (command === "sr-lsp.again" && !argument.instruction) {
      const instruction = await vscode.window.showInputBox({
        title: "Self-Refine: what should change?",
        placeHolder: "Use a comprehension, and keep the name total.",
        ignoreFocusOut: true,
      });
      return instruction?.trim() ? { ...argument, instruction } : undefined;
    }
    return argument;
  }

  private async welcome(): Promise<void> {
    if (await hasModel(this.context)) {
      return;
    }
    const message = "Self-Refine is installed. Which model should it use?";
    if (await vscode.window.showInformationMessage(message, "Choose Model")) {
      await chooseModel(this.context);
    }
  }

  private async complain(error: Error): Promise<void> {
    this.log.error(error);
    const message = `Self-Refine could not start its server. ${error.message}`;
    const answer = await vscode.window.showErrorMessage(message, "Try Again", "Show Log");
    if (answer === "Try Again") {
      await this.restart();
    } else if (answer) {
      this.log.show();
    }
  }
}
