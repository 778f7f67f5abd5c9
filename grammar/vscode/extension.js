const { workspace } = require("vscode");
const { LanguageClient } = require("vscode-languageclient/node");

let client;

exports.activate = () => {
  const server = { command: workspace.getConfiguration("sylk").get("command"), args: ["lsp"] };
  client = new LanguageClient("sylk", server, { documentSelector: [{ scheme: "file", language: "sylk" }] });
  return client.start();
};

exports.deactivate = () => client?.stop();
