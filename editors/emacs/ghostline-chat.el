;;; ghostline-chat.el --- The chat panel  -*- lexical-binding: t; -*-

;;; Commentary:

;; A read-only transcript, and under it a place to type.  The transcript
;; grows without disturbing that text, its undo history or point.

;;; Code:

(require 'ghostline-ask)
(require 'ghostline-transcript)

(defcustom ghostline-chat-display-action
  '((display-buffer-reuse-window display-buffer-in-side-window)
    (side . right) (window-width . 0.42) (window-parameters (no-delete-other-windows . t)))
  "Where the chat shows, as an action for `display-buffer'."
  :type 'sexp
  :risky t
  :group 'ghostline)

(defface ghostline-waiting '((t :foreground "black" :background "orange"))
  "Face for the mode line's word that Ghostline waits for an answer."
  :group 'ghostline)

(defvar ghostline-event-functions nil
  "Functions called with each event from the server, as a plist.")

(defconst ghostline-chat--prompt
  (concat "\n" (propertize "❯ " 'face 'ghostline-prompt))
  "What stands between the transcript and the user's input.")

(defconst ghostline-chat--welcome "\
Ask about this project, or for a change.

\\<ghostline-chat-mode-map>\\[ghostline-chat-send]\tsend
\\[newline]\tnew line
\\[ghostline-chat-tab]\tcomplete @file and /command
\\[ghostline-stop]\tstop
\\[ghostline-menu]\tall commands
"
  "What an empty chat shows.")

(defvar-local ghostline-chat--input nil
  "A marker where the user's input starts.")

(defvar-local ghostline-chat--hint nil
  "The overlay that shows `ghostline-chat--welcome'.")

(defvar-local ghostline-chat--usage nil
  "The session's tokens and cost.")

(defvar-local ghostline-chat--activity nil
  "What the run waits for, until its next event.")

(defvar-local ghostline-chat--recalled nil
  "The place in `ghostline-history' of the input, and the draft it replaced.")

(defvar-local ghostline-chat-commanded nil
  "Whether the user has given a slash command, so that another session should show.")

(defvar-keymap ghostline-chat-mode-map
  "RET" #'ghostline-chat-send
  "C-j" #'newline
  "S-<return>" #'newline
  "TAB" #'ghostline-chat-tab
  "<backtab>" #'backward-button
  "M-p" #'ghostline-chat-previous
  "M-n" #'ghostline-chat-next
  "C-c C-q" #'ghostline-chat-queue
  "C-c C-k" 'ghostline-stop
  "C-c C-n" 'ghostline-new
  "C-c C-r" 'ghostline-review
  "C-c C-o" 'ghostline-menu)

(define-derived-mode ghostline-chat-mode nil "Ghostline"
  "Major mode for talking to Ghostline."
  :interactive nil
  (setq-local word-wrap t
              truncate-lines nil
              truncate-partial-width-windows nil
              scroll-conservatively 101
              tab-width 9
              header-line-format '(:eval (ghostline-chat--header))
              mode-line-format '(" " (:eval (ghostline-chat--footer))))
  (with-silent-modifications
    (insert (propertize ghostline-chat--prompt 'read-only t 'field 'prompt 'front-sticky t 'rear-nonsticky t)))
  (setq ghostline-chat--input (point-marker)
        ghostline-chat--hint (make-overlay (point-min) (point-min)))
  (ghostline-chat--apply '(:op "reset"))
  (add-hook 'completion-at-point-functions #'ghostline-ask-complete nil t)
  (add-hook 'pre-command-hook #'ghostline-chat--aim nil t))

(defun ghostline-chat--aim ()
  "Send typing that would hit the transcript to the input."
  (when (and (< (point) ghostline-chat--input) (memq this-command '(self-insert-command yank newline)))
    (goto-char (point-max))))

(defun ghostline-chat--header ()
  "Return the header line: the model, mode and approval, each a button."
  (let ((status (ghostline-workspace-status ghostline-workspace)))
    (cl-loop for (key command) in '((:model ghostline-pick-model) (:mode ghostline-pick-mode)
                                    (:approvalText ghostline-pick-approval))
             when (plist-get status key)
             collect (propertize (ghostline-literal it) 'mouse-face 'header-line-highlight
                                 'help-echo "mouse-1: change this"
                                 'keymap (define-keymap "<header-line> <mouse-1>" command))
             into buttons
             finally return (concat " " (if buttons (string-join buttons " · ") "Ghostline")))))

(defun ghostline-chat-state (workspace)
  "Return what WORKSPACE is doing, for a mode line, or nil when it is at rest."
  (pcase-let (((map :running :pending :jobs) (ghostline-workspace-status workspace))
              (hunks (ghostline-workspace-hunks workspace)))
    (cond ((not (ghostline-workspace-connection workspace)) nil)
          ((not (ghostline-workspace-ready workspace)) "starting")
          ((and pending (> pending 0)) (propertize "waiting for you" 'face 'ghostline-waiting))
          ((and running (> running 0))
           (propertize (if (> hunks 0) (format "working, %d to review" hunks) "working") 'face 'mode-line-emphasis))
          ((> hunks 0) (propertize (format "%d to review" hunks) 'face 'mode-line-emphasis))
          ((and jobs (> jobs 0)) (format (ngettext "%d job" "%d jobs" jobs) jobs)))))

(defun ghostline-chat--footer ()
  "Return the chat's mode line: what is going on, and what it has cost."
  (let ((parts (list (ghostline-chat-state ghostline-workspace) ghostline-chat--activity ghostline-chat--usage)))
    (ghostline-literal (string-join (or (delq nil parts) (list (buffer-name))) " · "))))

(defun ghostline-chat--change (function)
  "Call FUNCTION to change the transcript, and keep the input as it is."
  (let ((before (marker-position ghostline-chat--input))
        (deactivate-mark deactivate-mark)
        ;; It advances, so point on the prompt stays there.
        (place (copy-marker (point) (>= (point) (- ghostline-chat--input (length ghostline-chat--prompt))))))
    (save-restriction
      (widen)
      (with-silent-modifications
        (funcall function)))
    (goto-char place)
    (set-marker place nil)
    (when (consp buffer-undo-list)
      (let ((shift (list (cons 0 (- before ghostline-chat--input)))))
        (setq buffer-undo-list (mapcar (lambda (step) (undo-adjust-elt step shift)) buffer-undo-list))))))

(defun ghostline-chat--follow (always)
  "Have the windows that the user has left follow the output again.
That is those which show its end, or with ALWAYS all of them."
  (dolist (window (get-buffer-window-list nil nil t))
    (when (and (not (eq window (selected-window)))
               (< (window-point window) ghostline-chat--input)
               (or always (pos-visible-in-window-p ghostline-chat--input window)))
      (set-window-point window (point-max)))))

(defun ghostline-chat--apply (change)
  "Apply CHANGE to the transcript, and welcome the user if it is then empty."
  (ghostline-chat--change (lambda () (ghostline-transcript-apply change)))
  (move-overlay ghostline-chat--hint (point-min) (point-min))
  (overlay-put ghostline-chat--hint 'before-string
               (unless (> ghostline-chat--input (1+ (length ghostline-chat--prompt)))
                 (substitute-command-keys ghostline-chat--welcome))))

(defun ghostline-chat-buffer (workspace)
  "Return the chat buffer of WORKSPACE, making it if needed."
  (unless (buffer-live-p (ghostline-workspace-chat workspace))
    (setf (ghostline-workspace-chat workspace)
          (ghostline-workspace-buffer workspace "ghostline" #'ghostline-chat-mode)))
  (ghostline-workspace-chat workspace))

(defun ghostline-chat-show (workspace)
  "Show the chat of WORKSPACE without selecting it, and return its window."
  (display-buffer (ghostline-chat-buffer workspace) ghostline-chat-display-action))

(cl-defmethod ghostline-handle (workspace (_method (eql 'ghostline/transcript)) change)
  "Draw CHANGE in the chat of WORKSPACE.  Echo what matters if the chat is hidden."
  (with-current-buffer (ghostline-chat-buffer workspace)
    (pcase-let* (((map :op :item :usage (:sessionId session)) change)
                 ((map :kind :parent :line :level :alert) item)
                 (news (if (member alert '(nil "")) line alert)))
      (pcase op
        ("reset" (setf (ghostline-workspace-session workspace) session)
         (when ghostline-chat-commanded
           (setq ghostline-chat-commanded nil)
           (ghostline-chat-show workspace)))
        ("draft" (ghostline-chat--give-back (plist-get change :text)))
        ("leave" (quit-windows-on))
        ("state" (setq ghostline-chat--usage (unless (string-empty-p usage) usage))))
      (ghostline-chat--follow (equal kind "prompt"))
      (ghostline-chat--apply change)
      (force-mode-line-update)
      (when (and (equal op "add") (member kind '("notice" "summary")) (not parent)
                 (not (get-buffer-window nil 'visible)))
        (if (or (length> (split-string news "\n") 3)
                ;; An answer in words where an edit was expected.
                (and (equal level "info") (equal news alert)))
            (ghostline-chat-show workspace)
          (message "Ghostline: %s" news))))))

(cl-defmethod ghostline-handle (workspace (_method (eql 'ghostline/event)) event)
  "Pass EVENT on to the hook, and show what the run of WORKSPACE waits for."
  (with-current-buffer (ghostline-chat-buffer workspace)
    (pcase-let (((map :type :text) event))
      (setq ghostline-chat--activity (and (equal type "activity") (not (string-empty-p text)) text))))
  (run-hook-with-args 'ghostline-event-functions event))

(cl-defmethod ghostline-handle (workspace (_method (eql 'ghostline/status)) status)
  "Keep the STATUS of WORKSPACE for the mode lines."
  (setf (ghostline-workspace-status workspace) status)
  (force-mode-line-update t))

(cl-defmethod ghostline-handle (workspace (_method (eql 'window/showMessage)) params)
  "Echo the message in PARAMS.
A warning or an error stays in the chat of WORKSPACE."
  (let ((text (string-remove-prefix "Ghostline: " (plist-get params :message))))
    (when-let* ((level (pcase (plist-get params :type) (1 "error") (2 "warning"))))
      (with-current-buffer (ghostline-chat-buffer workspace)
        (ghostline-chat--apply `(:op "add" :item (:kind "notice" :level ,level :line ,text)))))
    (message "Ghostline: %s" text)))

(defun ghostline-chat--lost (workspace complaint)
  "Show COMPLAINT, if there is one, about the server of WORKSPACE."
  (when complaint
    (ghostline-handle workspace 'ghostline/transcript
                      `(:op "add" :item (:kind "notice" :level "error" :line ,complaint)))))

(add-hook 'ghostline-connection-lost-functions #'ghostline-chat--lost)

(defun ghostline-chat--typed ()
  "Return the input."
  (buffer-substring-no-properties ghostline-chat--input (point-max)))

(defun ghostline-chat--set-input (text)
  "Replace the input with TEXT."
  (delete-region ghostline-chat--input (point-max))
  (goto-char (point-max))
  (insert text))

(defun ghostline-chat--give-back (text)
  "Put TEXT in the input, ahead of anything that is typed there, and show it."
  (let ((typed (ghostline-chat--typed)))
    (ghostline-chat--set-input (if (string-empty-p typed) text (concat text "\n" typed))))
  (when-let* ((window (ghostline-chat-show ghostline-workspace)))
    (set-window-point window (point-max))))

(defun ghostline-chat-submit (workspace prompt &optional options from-input)
  "Send PROMPT with OPTIONS to WORKSPACE.  If that fails, put it in the input.
FROM-INPUT says that it was typed there."
  (add-to-history 'ghostline-history prompt)
  (ghostline-ask-send workspace prompt options
                      (lambda ()
                        (with-current-buffer (ghostline-chat-buffer workspace)
                          (when (string-empty-p (ghostline-chat--typed))
                            (ghostline-chat--set-input prompt))))
                      from-input))

(defun ghostline-chat-send (&optional queue)
  "Send the input.  During a run this steers it, or with QUEUE waits for its end.
In the transcript, go to the input."
  (interactive "P" ghostline-chat-mode)
  (if (< (point) ghostline-chat--input)
      (goto-char (point-max))
    (ghostline-chat-submit ghostline-workspace (ghostline-chat--typed) (when queue '(:queue t)) 'from-input)
    (ghostline-chat--set-input "")
    (setq ghostline-chat--recalled nil)))

(defun ghostline-chat-queue ()
  "Send the input when the current run ends."
  (interactive nil ghostline-chat-mode)
  (ghostline-chat-send 'queue))

(defun ghostline-chat-tab ()
  "Complete in the input.  Elsewhere fold or unfold, or go to the next link."
  (interactive nil ghostline-chat-mode)
  (if (>= (point) ghostline-chat--input)
      (completion-at-point)
    (let (start)
      (ghostline-chat--change (lambda () (setq start (ghostline-transcript-toggle (point)))))
      (cond (start (goto-char start))
            ((not (forward-button 1 nil nil 'no-error)) (goto-char (point-max)))))))

(defun ghostline-chat-previous (count)
  "Replace the input with the COUNTth earlier prompt."
  (interactive "p" ghostline-chat-mode)
  (pcase-let* ((`(,index . ,draft) (or ghostline-chat--recalled (cons -1 (ghostline-chat--typed))))
               (next (+ index count)))
    (unless (< -2 next (length ghostline-history))
      (user-error "No more prompts"))
    (ghostline-chat--set-input (if (< next 0) draft (nth next ghostline-history)))
    (setq ghostline-chat--recalled (and (>= next 0) (cons next draft)))))

(defun ghostline-chat-next (count)
  "Replace the input with the COUNTth later prompt, or with the draft."
  (interactive "p" ghostline-chat-mode)
  (ghostline-chat-previous (- count)))

(provide 'ghostline-chat)
;;; ghostline-chat.el ends here
