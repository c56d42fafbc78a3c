// Stands in for the Python extension, with the interpreter at SELECTED_PYTHON selected.

const vscode = require("vscode");

exports.activate = () => ({
  environments: {
    known: [],
    getActiveEnvironmentPath: () => ({ path: process.env.SELECTED_PYTHON }),
    resolveEnvironment: async ({ path }) => ({ executable: { uri: vscode.Uri.file(path) } }),
  },
});
