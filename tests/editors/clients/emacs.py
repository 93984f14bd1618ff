"""Emacs, with the package and with Eglot alone."""

from tests.editors.clients.base import Client, Door, quoted
from tests.support.examples import example
from tests.support.terminal_editors import Emacs

DOOR = """
(setq inhibit-startup-screen t make-backup-files nil auto-save-default nil python-flymake-command nil)
(let ((unread ""))
  (make-network-process
   :name "door" :family 'local :service %s :coding 'utf-8-unix :noquery t
   :filter (lambda (process data)
             (when (string-suffix-p "\\n" (setq unread (concat unread data)))
               (let ((form (read (json-parse-string unread))))
                 (setq unread "")
                 (process-send-string
                  process
                  (concat (json-serialize (condition-case failure
                                              (list :value (or (eval form t) :null))
                                            (error (list :error (error-message-string failure)))))
                          "\\n")))))))
"""


class StockEglot(Client):
    checks_versions = deletes_open_files = False
    start_command = "eglot"

    def configuration(self, command):
        given = example("any-editor.md", "elisp", "eglot").replace('"ghostline-lsp"', command)
        # Nobody is there to agree to each file, and the usual half second would be most of the time.
        return f"""{given} (setq eglot-connect-timeout 120 eglot-confirm-server-edits nil
                                 eglot-send-changes-idle-time 0.05)"""

    def launch(self, stack):
        self.lisp = Door(self.scratch / "door", stack)
        init = self.configuration(" ".join(map(quoted, self.relay.command))) + DOOR % self.lisp.address
        self.editor = stack.enter_context(Emacs(init, self.project, self.first_file))
        self.show(self.first_file)
        self.editor.run(self.start_command)

    def _in_buffer(self, path, code):
        return self.lisp(f"(when-let* ((b (get-file-buffer {quoted(path)}))) (with-current-buffer b {code}))")

    def text(self, path):
        return self._in_buffer(path, "(buffer-substring-no-properties (point-min) (point-max))")

    def show(self, path):
        self.lisp(f"(progn (switch-to-buffer (find-file-noselect {quoted(path)})) t)")

    def send_keys(self, line, word, at_end):
        self.lisp(f"(with-current-buffer (window-buffer) (goto-char 1) (forward-line {line}))")
        self.editor.type(f"\x05{word}" if at_end else f"{word}\r")

    def write(self, path):
        return self._in_buffer(
            path, "(when (buffer-modified-p) (let ((require-final-newline nil)) (save-buffer)) t)"
        )

    def discard(self, path):
        self._in_buffer(path, "(set-buffer-modified-p nil) (kill-buffer)")


class PluginEmacs(StockEglot):
    has_plugin = checks_versions = deletes_open_files = True
    start_command = "ghostline-restart"

    def configuration(self, command):
        return f"""(add-to-list 'load-path {quoted(self.plugins / "editors" / "emacs")})
            (require 'ghostline)
            (setq ghostline-command '({command}))
            (global-ghostline-mode 1)"""
