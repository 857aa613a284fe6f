// Starts `bpvm lsp` for RON files. All that the editor shows comes from that server.

const vscode = require("vscode");
const { LanguageClient } = require("vscode-languageclient/node");

/** @type {LanguageClient | undefined} */
let client;

/** @param {vscode.ExtensionContext} context */
async function activate(context) {
  context.subscriptions.push(
    vscode.commands.registerCommand("bpvm.restart", restart),
    vscode.workspace.onDidChangeConfiguration(async (change) => {
      if (change.affectsConfiguration("bpvm.path")) {
        await restart();
      }
    }),
  );
  await restart();
}

/** Stops the server, if one is running. */
async function deactivate() {
  const running = client;
  client = undefined;
  if (running?.isRunning()) {
    await running.dispose();
  }
}

/** Starts the server anew, with the present settings. */
async function restart() {
  await deactivate();
  const command = vscode.workspace.getConfiguration("bpvm").get("path", "bpvm");
  const documentSelector = ["file", "untitled"].map((scheme) => ({ scheme, language: "ron" }));
  client = new LanguageClient("bpvm", { command, args: ["lsp"] }, { documentSelector });
  try {
    await client.start();
  } catch {
    vscode.window.showErrorMessage(`Cannot run "${command} lsp". Install bpvm, or name it in the setting bpvm.path.`);
  }
}

module.exports = { activate, deactivate };
