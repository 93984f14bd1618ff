;;; ghostline.el --- A coding agent that you can keep typing beside  -*- lexical-binding: t; -*-

;; Version: 0.1.0
;; Package-Requires: ((emacs "29.1"))
;; Keywords: tools, convenience
;; SPDX-License-Identifier: MIT

;;; Commentary:

;; The Emacs client of the language server ghostline-lsp.  The agent reads
;; your buffers as you see them, and its edits land in them for you to keep
;; or reject.
;;
;; Turn on `global-ghostline-mode', and run `ghostline-ask'.

;;; Code:

(require 'ghostline-chat)
(require 'ghostline-completion)
(require 'ghostline-hunks)
(require 'ghostline-next-edit)
(require 'ghostline-review)

(autoload 'ghostline-eglot-contact "ghostline-eglot")

;;;; Asking

;;;###autoload
(defun ghostline-ask (text &optional queue)
  "Ask Ghostline TEXT, about the region or the place at point.  Return at once.
During a run this steers it.  With QUEUE, the prefix argument, it waits
for the run to end."
  (interactive (list (ghostline-ask-read "Ask Ghostline") current-prefix-arg))
  (let ((workspace (ghostline-workspace-here)))
    (ghostline-chat-submit workspace text (when queue '(:queue t)))
    (setq deactivate-mark t)
    (ghostline-chat-show workspace)
    nil))

;;;###autoload
(defun ghostline-edit (text)
  "Ask for the change TEXT to the region or the code at point, in one model call."
  (interactive (list (ghostline-ask-read "Change")))
  (ghostline-chat-submit (ghostline-workspace-here) text '(:mode "edit"))
  (setq deactivate-mark t))

;;;###autoload
(defun ghostline-chat ()
  "Go to the chat.  If you are in it, hide it."
  (interactive)
  (if (derived-mode-p 'ghostline-chat-mode)
      (quit-window)
    (let ((workspace (ghostline-workspace-here)))
      (ghostline-connection-start workspace)
      (select-window (ghostline-chat-show workspace))
      (goto-char (point-max)))))

;;;###autoload
(defun ghostline-code-actions ()
  "Choose among Ghostline's actions for the region, or the line at point.
They include running a \"ghostline:\" comment and fixing a diagnostic."
  (interactive)
  (unless (buffer-file-name (buffer-base-buffer))
    (user-error "Code actions need a file"))
  (pcase-let* ((workspace (ghostline-workspace-here))
               ((map :uri :range) (ghostline-ask-place workspace))
               (diagnostics (if (use-region-p)
                                (ghostline-diagnostics-in (region-beginning) (region-end))
                              (ghostline-diagnostics-in (pos-bol) (pos-eol)))))
    (ghostline-connection-request
     workspace :textDocument/codeAction
     `(:textDocument (:uri ,uri) :range ,range :context (:diagnostics ,diagnostics))
     (lambda (actions)
       (ghostline-question-when-free (lambda () (ghostline--choose-action workspace actions)))))))

(defun ghostline--choose-action (workspace actions)
  "Have the server of WORKSPACE run the one of ACTIONS that the user picks."
  (if (seq-empty-p actions)
      (message "Ghostline has no actions here")
    (let ((commands (seq-map (lambda (action) (cons (plist-get action :title) (plist-get action :command)))
                             actions)))
      (when-let* ((command (cdr (assoc (ghostline-question-pick "Action" (mapcar #'car commands)) commands))))
        (deactivate-mark)
        (ghostline-connection-request workspace :workspace/executeCommand
                                      (list :command (plist-get command :command)
                                            :arguments (vconcat (plist-get command :arguments))))
        (ghostline-chat-show workspace)))))

(defun ghostline-stop ()
  "Stop the run."
  (interactive)
  (let ((workspace (ghostline-workspace-here)))
    (unless (ghostline-workspace-connection workspace)
      (user-error "Ghostline is not running here"))
    (ghostline-connection-execute workspace "ghostline.cancel"
                                  (list :sessionId (ghostline-workspace-session workspace)))))

;;;; Answering

(defun ghostline--pending ()
  "Return the buffer of the question that waits here, or nil."
  (if ghostline-question
      (current-buffer)
    (or (cl-find-if (lambda (buffer) (buffer-local-value 'ghostline-question buffer))
                    (mapcar #'window-buffer (window-list)))
        (car (ghostline-workspace-questions (ghostline-workspace-here))))))

(defun ghostline-review ()
  "Go to the review or question that waits, or else to the next pending hunk.
With neither, review the last run."
  (interactive)
  (let ((buffer (ghostline--pending)))
    (cond (buffer (ghostline-question-show buffer 'select))
          ((> (ghostline-workspace-hunks (ghostline-workspace-here)) 0) (ghostline-next-hunk))
          (t (ghostline--slash "/review")))))

(defun ghostline--decide (accept)
  "ACCEPT or reject all of the question that waits, or else all pending hunks.
Accept no question unseen."
  (let ((buffer (ghostline--pending))
        (workspace (ghostline-workspace-here)))
    (cond ((and buffer accept (not (get-buffer-window buffer 'visible))) (ghostline-question-show buffer))
          (buffer (with-current-buffer buffer (ghostline-question-decide accept)))
          ((= (ghostline-workspace-hunks workspace) 0) (user-error "Ghostline is not waiting for you"))
          ((and this-command (ghostline-question-just-closed-p workspace)) (user-error "That question has just closed"))
          (accept (ghostline-keep-all))
          (t (ghostline-reject-all)))))

(defun ghostline-accept ()
  "Accept the change or the command that waits, or else keep all pending hunks."
  (interactive)
  (ghostline--decide t))

(defun ghostline-reject ()
  "Reject the change or the command that waits, or else all pending hunks."
  (interactive)
  (ghostline--decide nil))

;;;; The server's slash commands

(defun ghostline--slash (command)
  "Have the server run the slash COMMAND."
  (let ((workspace (ghostline-workspace-here)))
    (with-current-buffer (ghostline-chat-buffer workspace)
      (setq ghostline-chat-commanded t))
    (ghostline-ask-send workspace command)))

(defmacro ghostline--define-slash (name command documentation)
  "Define NAME to run the slash COMMAND, with DOCUMENTATION."
  (declare (indent 2) (doc-string 3))
  `(defun ,name () ,documentation (interactive) (ghostline--slash ,command)))

(ghostline--define-slash ghostline-menu "/menu" "Choose among all of the server's commands.")
(ghostline--define-slash ghostline-sessions "/sessions" "Choose an earlier chat to go on with.")
(ghostline--define-slash ghostline-undo "/undo" "Undo the last run, and keep what you typed.")
(ghostline--define-slash ghostline-redo "/redo" "Redo the run that was undone.")
(ghostline--define-slash ghostline-retry "/retry" "Send the last prompt again, as after a failure.")
(ghostline--define-slash ghostline-setup "/setup" "Set up a model: its service, its key and its name.")
(ghostline--define-slash ghostline-pick-model "/model" "Choose the model.")
(ghostline--define-slash ghostline-pick-mode "/mode" "Choose the mode.")
(ghostline--define-slash ghostline-pick-approval "/approval" "Choose what Ghostline asks about first.")

(defun ghostline-new ()
  "Start a new chat, and go to its input."
  (interactive)
  (ghostline--slash "/new")
  (select-window (ghostline-chat-show (ghostline-workspace-here)))
  (goto-char (point-max)))

;;;; The server

(defun ghostline-restart ()
  "Start this project's server anew, and keep the chat."
  (interactive)
  (let ((workspace (ghostline-workspace-here)))
    (ghostline-connection-restart (ghostline-workspace-connection workspace) workspace)))

(defun ghostline-show-log ()
  "Show what the server wrote to stderr.  Under Eglot, use `eglot-stderr-buffer'."
  (interactive)
  (display-buffer (ghostline-connection-log (ghostline-workspace-here))))

;;;; The mode

(defvar-keymap ghostline-command-map
  :doc "Ghostline's commands, under `ghostline-keymap-prefix'."
  "a" #'ghostline-ask
  "e" #'ghostline-edit
  "E" #'ghostline-finish
  "t" #'ghostline-pause
  "c" #'ghostline-chat
  "." #'ghostline-code-actions
  "r" #'ghostline-review
  "y" #'ghostline-accept
  "n" #'ghostline-reject
  "]" #'ghostline-next-hunk
  "[" #'ghostline-previous-hunk
  "f" #'ghostline-keep-file
  "F" #'ghostline-reject-file
  "z" #'ghostline-take-back
  ";" #'ghostline-comment
  "h" #'ghostline-list-hunks
  "k" #'ghostline-stop
  "u" #'ghostline-undo
  "U" #'ghostline-redo
  "R" #'ghostline-retry
  "N" #'ghostline-new
  "s" #'ghostline-sessions
  "m" #'ghostline-pick-model
  "o" #'ghostline-pick-mode
  "p" #'ghostline-pick-approval
  "g" #'ghostline-menu)

(defcustom ghostline-keymap-prefix "C-c g"
  "The key for `ghostline-command-map', or nil for none.
It is read when `global-ghostline-mode' is turned on."
  :type '(choice key (const :tag "None" nil))
  :group 'ghostline)

(defvar-keymap global-ghostline-mode-map)

(easy-menu-define ghostline--menu global-ghostline-mode-map "Ghostline's menu."
  '("Ghostline"
    ["Ask..." ghostline-ask] ["Quick Edit..." ghostline-edit] ["Chat" ghostline-chat]
    ["Code Actions..." ghostline-code-actions] ["Review" ghostline-review] ["Stop" ghostline-stop]
    ["Undo Run" ghostline-undo] ["Redo Run" ghostline-redo]
    ["Finish What I Started" ghostline-finish] ["Pause or Resume Completion" ghostline-pause]
    "--"
    ["Next Hunk" ghostline-next-hunk] ["Previous Hunk" ghostline-previous-hunk]
    ["Keep Hunk" ghostline-keep-hunk] ["Reject Hunk" ghostline-reject-hunk]
    ["Keep File" ghostline-keep-file] ["Reject File" ghostline-reject-file]
    ["Keep All" ghostline-keep-all] ["Reject All" ghostline-reject-all] ["Take Back" ghostline-take-back]
    ["Comment on Line..." ghostline-comment] ["Files with Hunks" ghostline-list-hunks]
    "--"
    ["New Chat" ghostline-new] ["Sessions..." ghostline-sessions] ["Model..." ghostline-pick-model]
    ["Mode..." ghostline-pick-mode] ["Approval..." ghostline-pick-approval] ["All Commands..." ghostline-menu]
    "--"
    ["Set Up a Model..." ghostline-setup] ["Restart Server" ghostline-restart] ["Server Log" ghostline-show-log]))

(defun ghostline--lighter ()
  "Return the mode line's text for the current buffer's workspace."
  (when-let* ((workspace (cl-find-if #'ghostline-sync-document ghostline-workspaces)))
    (let ((state (or (ghostline-chat-state workspace) (ghostline-completion-state workspace))))
      (concat " Ghostline" (and state ":") state))))

;;;###autoload
(define-minor-mode global-ghostline-mode
  "Offer Ghostline in every buffer, beside whatever server Eglot runs there.
A project's server starts at its first use, or when you visit one of
its files while it has pending hunks.  Turning the mode off stops the
servers that Eglot does not own.

\\{ghostline-command-map}"
  :global t
  :group 'ghostline
  :lighter (:eval (ghostline--lighter))
  (dolist (key (where-is-internal ghostline-command-map (list global-ghostline-mode-map)))
    (define-key global-ghostline-mode-map key nil 'remove))
  (remove-hook 'find-file-hook #'ghostline-hunks-wake)
  (ghostline-completion-watch global-ghostline-mode)
  (if (not global-ghostline-mode)
      (ghostline-connection-stop-all)
    (when ghostline-keymap-prefix
      (keymap-set global-ghostline-mode-map ghostline-keymap-prefix ghostline-command-map))
    (add-hook 'find-file-hook #'ghostline-hunks-wake)
    (dolist (buffer (buffer-list))
      (with-current-buffer buffer
        (ghostline-hunks-wake)))))

(provide 'ghostline)
;;; ghostline.el ends here
