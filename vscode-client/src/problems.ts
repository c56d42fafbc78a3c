/** The server's messages, each with a button for its cure. */

import * as vscode from "vscode";
import { MessageType, ShowMessageParams } from "vscode-languageclient/node";

import { changeInterpreter, changeTimeLimit, chooseModel, mendEndpoint } from "./model";
import { Problem } from "./protocol";

/** VS Code cuts a message to one line unless it has a button. */
export function showMessage({ type, message }: ShowMessageParams): void {
  const show =
    type === MessageType.Error
      ? vscode.window.showErrorMessage
      : type === MessageType.Warning
        ? vscode.window.showWarningMessage
        : vscode.window.showInformationMessage;
  void show(message, "OK");
}

export async function showProblem(
  context: vscode.ExtensionContext,
  problem: Problem,
): Promise<void> {
  // VS Code turns [text](target) into a link, which can run a command.
  const message = problem.message.replaceAll("](", "] (");
  const cures = {
    key: { title: "Enter Key", act: () => mendEndpoint(context, "key", message) },
    model: { title: "Choose Model", act: () => mendEndpoint(context, "model", message) },
    endpoint: { title: "Choose Model", act: () => chooseModel(context) },
    timeout: { title: "Change Time Limit", act: changeTimeLimit },
    python: { title: "Set Interpreter", act: changeInterpreter },
  };
  const cure = problem.cure && cures[problem.cure];
  const show = problem.isWarning
    ? vscode.window.showWarningMessage
    : vscode.window.showErrorMessage;
  if (await show(message, cure?.title ?? "OK")) {
    await cure?.act();
  }
}
