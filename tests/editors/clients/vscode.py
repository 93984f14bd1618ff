"""VS Code with the extension. A second, tiny extension is the side door."""

import json

from tests.editors.clients.base import Client, Door, quoted
from tests.editors.vscode import vscode

MANIFEST = {
    "name": "door",
    "publisher": "tests",
    "version": "1.0.0",
    "engines": {"vscode": "^1.90.0"},
    "main": "door.js",
    "activationEvents": ["*"],
}
DOOR = """
const vscode = require("vscode");
const find = (path) => vscode.workspace.textDocuments.find((each) => each.uri.fsPath === path);
exports.activate = () => void serve();
const serve = async () => {
  const line = require("net").connect(%s);
  for await (const code of require("readline").createInterface({ input: line })) {
    const answer = await eval(`(async () => { ${JSON.parse(code)} })()`).then(
      (value) => ({ value }),
      (error) => ({ error: String(error) }),
    );
    line.write(JSON.stringify(answer) + "\\n");
  }
};
"""


class VSCode(Client):
    has_plugin = True

    def launch(self, stack):
        self.js = Door(self.scratch / "door", stack)
        (folder := self.scratch / "extensions" / "tests.door-1.0.0").mkdir(parents=True)
        (folder / "package.json").write_text(json.dumps(MANIFEST))
        (folder / "door.js").write_text(DOOR % self.js.address)
        small = {"width": 640, "height": 400}  # Drawing is most of the work.
        nowhere = f"{self.model.url}/nowhere"
        self.editor = stack.enter_context(vscode(self.scratch, self.project, nowhere, viewport=small))
        self.editor.configure(command=self.relay.command)
        self.js('await vscode.commands.executeCommand("workbench.action.closeSidebar")')

    def screen(self):
        return self.js("return vscode.window.activeTextEditor?.document.getText()")

    def text(self, path):
        return self.js(f"return find({quoted(path)})?.getText()")

    def show(self, path):
        self.js(f"await vscode.window.showTextDocument(vscode.Uri.file({quoted(path)}))")

    def send_keys(self, line, word, at_end):
        self.js(f"""const editor = vscode.window.activeTextEditor;
            const place = editor.document.lineAt({line}).range.{"end" if at_end else "start"};
            editor.selection = new vscode.Selection(place, place);
            for (const text of {json.dumps([word] if at_end else [word, chr(10)])})
              await vscode.commands.executeCommand("type", {{ text }})""")

    def write(self, path):
        return self.js(f"const found = find({quoted(path)}); return found?.isDirty && await found.save()")

    def discard(self, path):
        self.js(f"""if (find({quoted(path)})?.isDirty) {{
              await vscode.window.showTextDocument(find({quoted(path)}));
              await vscode.commands.executeCommand("workbench.action.revertAndCloseActiveEditor");
            }}
            const tabs = vscode.window.tabGroups.all.flatMap((group) => group.tabs);
            const its = tabs.filter((tab) => tab.input?.uri?.fsPath === {quoted(path)});
            await vscode.window.tabGroups.close(its)""")
