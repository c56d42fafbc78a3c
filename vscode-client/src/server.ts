/** The language client, and the questions that only an editor can put before a command. */

import * as vscode from "vscode";
import {
  LanguageClient,
  Middleware,
  RevealOutputChannelOn,
  ShowMessageNotification,
  State,
} from "vscode-languageclient/node";

import { lendModels } from "./editorModels";
import { findServer } from "./install";
import { choiceSaved, chooseModel, hasModel } from "./model";
import { showMessage, showProblem } from "./problems";
import { problemNotification, renamedNotification, reviewNotification } from "./protocol";
import { Renames } from "./renames";
import { Reviews } from "./reviews";
import { serverSettings } from "./settings";

const BEGIN_A_RUN = ["sr-lsp.refine", "sr-lsp.critique", "sr-lsp.fix"];

export class Server {
  private starting: Promise<LanguageClient | undefined> = Promise.resolve(undefined);
  /** Offered again, so that one whose run failed need not be typed twice. */
  private lastAsked?: { run: unknown; instruction?: string };
  readonly renames = new Renames(async (oldUri, newUri) =>
    (await this.starting)?.sendNotification(renamedNotification, { oldUri, newUri }),
  );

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
      documentSelector: [
        ...["file", "untitled"].map((scheme) => ({ scheme })),
        { notebook: "*", language: "python" },
      ],
      outputChannel: this.log,
      revealOutputChannelOn: RevealOutputChannelOn.Never,
      middleware: this.middleware(),
    });
    client.registerFeature({
      fillClientCapabilities: (capabilities) =>
        (capabilities.experimental = { srLspReview: true, srLspModels: true }),
      initialize: () => undefined,
      getState: () => ({ kind: "static" }),
      clear: () => undefined,
    });
    client.onNotification(reviewNotification, (review) => this.reviews.update(review));
    client.onNotification(problemNotification, (problem) => showProblem(this.context, problem));
    lendModels(client);
    client.onDidChangeState(
      ({ newState }) => newState === State.Stopped && this.reviews.closeAll(),
    );
    await client.start();
    client.onNotification(ShowMessageNotification.type, showMessage);
    if (isNew) {
      void this.welcome();
    }
    return client;
  }

  private middleware(): Middleware {
    const afterRenames: Middleware["didOpen"] = async (document, next) => {
      await this.renames.report(document.uri);
      await next(document);
    };
    return {
      didOpen: afterRenames,
      didClose: afterRenames,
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
    if (BEGIN_A_RUN.includes(command)) {
      // A click on another file would close a preview tab, and with it the run.
      if (vscode.window.tabGroups.activeTabGroup.activeTab?.isPreview) {
        await vscode.commands.executeCommand("workbench.action.keepEditor");
      }
      const canBegin = (await hasModel(this.context)) || (await chooseModel(this.context));
      return canBegin ? argument : undefined;
    }
    if (command === "sr-lsp.again" && !argument.instruction) {
      const instruction = await vscode.window.showInputBox({
        title: "Self-Refine: what should change?",
        placeHolder: "Use a comprehension, and keep the name total.",
        value: this.lastAsked?.run === argument.run ? this.lastAsked?.instruction : "",
        ignoreFocusOut: true,
      });
      if (!instruction?.trim()) {
        return undefined;
      }
      this.lastAsked = { run: argument.run, instruction };
      await choiceSaved();
      return { ...argument, instruction };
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
