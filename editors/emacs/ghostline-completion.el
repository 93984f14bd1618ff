;;; ghostline-completion.el --- Inline completion as ghost text  -*- lexical-binding: t; -*-

;;; Commentary:

;; After a command that changed the buffer, ask the server what comes next,
;; and show it in an overlay.  Its keys are bound only while it shows.

;;; Code:

(require 'ghostline-connection)

(defface ghostline-suggestion '((t :inherit shadow :slant italic))
  "Face for an inline completion."
  :group 'ghostline)

(defcustom ghostline-start-on-typing nil
  "Whether typing in a project's file starts its server.
It always does if `ghostline-settings' has a :completionModel.  Set this
if that is in config.toml, or so that `ghostline-finish' also knows of
edits that you saved before your first request."
  :type 'boolean
  :group 'ghostline)

(defconst ghostline-completion--idle-seconds 0.03
  "A request sends the whole buffer, which a burst of keys should not pay for.")

(defvar ghostline-completion--overlay nil
  "The overlay that shows the completion, or nil.")

(defvar ghostline-completion--timer nil
  "The timer that is about to ask for one.")

(defvar ghostline-completion--before nil
  "The buffer and its modification tick before this command.")

(defvar-local ghostline-completion--started nil
  "Whether typing here has had its one try at starting a server.")

(defun ghostline-completion--unless-menu (command)
  "Return COMMAND, unless a completion menu has a use for its key."
  (unless (or completion-in-region-mode (bound-and-true-p company-candidates)
              (bound-and-true-p completion-preview-active-mode))
    command))

(defvar-keymap ghostline-completion-map
  :doc "The keys that apply while an inline completion shows."
  "TAB" '(menu-item "" ghostline-complete :filter ghostline-completion--unless-menu)
  "M-<right>" #'ghostline-complete-word
  "M-<down>" #'ghostline-complete-line)

(add-to-list 'minor-mode-map-alist (cons 'ghostline-completion--overlay ghostline-completion-map))

(defun ghostline-completion--show (text)
  "Show TEXT at point, in place of any earlier completion.  With nil, show none."
  (when ghostline-completion--overlay
    (delete-overlay ghostline-completion--overlay))
  (setq ghostline-completion--overlay (and text (not (string-empty-p text)) (make-overlay (point) (point))))
  (when ghostline-completion--overlay
    ;; The cursor cannot stand on a string's newline.
    (let ((shown (propertize (concat (and (string-prefix-p "\n" text) " ") text) 'face 'ghostline-suggestion)))
      (put-text-property 0 1 'cursor t shown)
      (overlay-put ghostline-completion--overlay 'after-string shown)
      (overlay-put ghostline-completion--overlay 'window (selected-window))
      (overlay-put ghostline-completion--overlay 'ghostline-size (buffer-size))
      (overlay-put ghostline-completion--overlay 'ghostline-text text))))

(defun ghostline-completion--rest ()
  "Return what is left of the completion, if only its start was typed since."
  (when-let* ((overlay ghostline-completion--overlay)
              ((eq (overlay-buffer overlay) (current-buffer)))
              (count (- (point) (overlay-start overlay)))
              ((= count (- (buffer-size) (overlay-get overlay 'ghostline-size))))
              (text (overlay-get overlay 'ghostline-text))
              ((< -1 count (length text)))
              ((string-prefix-p (buffer-substring-no-properties (overlay-start overlay) (point)) text)))
    (substring text count)))

(defun ghostline-completion--accept (regexp)
  "Insert the start of the completion that REGEXP matches."
  (let ((text (or (ghostline-completion--rest) (user-error "There is no completion here"))))
    (insert (substring text 0 (and (string-match regexp text) (match-end 0))))))

(defun ghostline-complete ()
  "Accept the inline completion."
  (interactive)
  (ghostline-completion--accept "\\'"))

(defun ghostline-complete-word ()
  "Accept the next word of the inline completion."
  (interactive)
  (ghostline-completion--accept "[[:alnum:]_]+\\|[^[:alnum:]_ \t\n]+"))

(defun ghostline-complete-line ()
  "Accept the next line of the inline completion."
  (interactive)
  (ghostline-completion--accept ".+"))

(defun ghostline-completion--place ()
  "Return a value that depends on the buffer, its text and point."
  (list (current-buffer) (buffer-chars-modified-tick) (point)))

(defun ghostline-completion--request (workspace)
  "Ask WORKSPACE for a completion at point, and show it unless the user went on."
  (when-let* ((document (ghostline-sync-document workspace))
              (place (ghostline-completion--place)))
    (ghostline-connection-request
     workspace :textDocument/inlineCompletion
     (list :textDocument (list :uri (ghostline-document-uri document))
           :position (ghostline-sync-position (point)) :context '(:triggerKind 2))
     (lambda (result)
       (with-current-buffer (window-buffer)
         (when (and (equal place (ghostline-completion--place)) (ghostline-completion--unless-menu t))
           (ghostline-completion--show (plist-get (car (append (plist-get result :items) nil)) :insertText))))))))

(defun ghostline-completion--typed ()
  "Ask for a completion once Emacs is idle, or start the server for that."
  (if-let* ((workspace (cl-find-if #'ghostline-sync-document ghostline-workspaces)))
      (when (member (plist-get (ghostline-workspace-status workspace) :completion) '("on" "down"))
        (setq ghostline-completion--timer
              (run-with-idle-timer ghostline-completion--idle-seconds nil #'ghostline-completion--request workspace)))
    (when (and (or ghostline-start-on-typing (plist-get ghostline-settings :completionModel))
               (not ghostline-completion--started))
      (setq ghostline-completion--started t)
      (with-demoted-errors "Ghostline: %S"
        (when (project-current)
          (ghostline-connection-start (ghostline-workspace-here)))))))

(defun ghostline-completion--before-command ()
  "Note the text, to tell afterwards whether the command changed it."
  (when ghostline-completion--timer
    (cancel-timer ghostline-completion--timer))
  (setq ghostline-completion--timer nil
        ghostline-completion--before (cons (current-buffer) (buffer-chars-modified-tick))))

(defun ghostline-completion--after-command ()
  "Shorten the completion if the user typed its start.  Otherwise drop it."
  (let ((typed (and buffer-file-name
                    (eq (car ghostline-completion--before) (current-buffer))
                    (/= (cdr ghostline-completion--before) (buffer-chars-modified-tick)))))
    (ghostline-completion--show (and typed (ghostline-completion--rest)))
    (when (and typed (not ghostline-completion--overlay) (not (memq this-command '(undo undo-redo))))
      (ghostline-completion--typed))))

(defun ghostline-completion-watch (wanted)
  "Follow the user's commands if WANTED, and otherwise stop."
  (ghostline-completion--show nil)
  (funcall (if wanted #'add-hook #'remove-hook) 'pre-command-hook #'ghostline-completion--before-command)
  (funcall (if wanted #'add-hook #'remove-hook) 'post-command-hook #'ghostline-completion--after-command))

(defun ghostline-completion-state (workspace)
  "Return how completion stands in WORKSPACE, for a mode line, or nil if off."
  (pcase (plist-get (ghostline-workspace-status workspace) :completion)
    ("on" "completion")
    ((and (or "paused" "down") state) (concat "completion " state))))

(cl-defmethod ghostline-handle :before (workspace (_method (eql 'ghostline/status)) status)
  "Say once why WORKSPACE has no completion, if the reason in STATUS is new."
  (let ((problem (plist-get status :completionProblem)))
    (unless (member problem (list nil "" (plist-get (ghostline-workspace-status workspace) :completionProblem)))
      (message "Ghostline: %s" problem))))

(defun ghostline-pause (&optional minutes)
  "Pause suggestions for 15 minutes, or end a pause.  The prefix gives MINUTES."
  (interactive "P")
  (ghostline-connection-execute (ghostline-workspace-here) "ghostline.completion.pause"
                                (list :minutes (and minutes (prefix-numeric-value minutes)))
                                nil (lambda (result) (message "%s" (plist-get result :text)))))

(provide 'ghostline-completion)
;;; ghostline-completion.el ends here
