// Starts `downhaul lsp` for .haul files.

const { workspace } = require("vscode");
const { LanguageClient } = require("vscode-languageclient/node");

let client;

exports.activate = () => {
  const server = { command: workspace.getConfiguration("downhaul").get("path"), args: ["lsp"] };
  client = new LanguageClient("downhaul", "Downhaul", server, { documentSelector: [{ language: "haul" }] });
  return client.start();
};

exports.deactivate = () => client?.stop();
