;;; ghostline-ask.el --- Send a prompt, and complete one  -*- lexical-binding: t; -*-

;;; Commentary:

;; A prompt goes to the server with the place that the user is looking at.
;; Slash commands are prompts too, so the server's features need no code here.

;;; Code:

(require 'ghostline-connection)

(defvar ghostline-history nil
  "The prompts sent so far, newest first.")

(defun ghostline-ask--source (workspace)
  "Return the file buffer that a prompt in WORKSPACE is about, or nil."
  (if (buffer-file-name (buffer-base-buffer))
      (current-buffer)
    (cl-find-if (lambda (buffer)
                  (when-let* ((file (ghostline-sync-file buffer)))
                    (ghostline-workspace-holds-p workspace file)))
                (buffer-list))))

(defun ghostline-ask-place (workspace)
  "Return the :uri and :range of the region or of point in WORKSPACE, or nil."
  (when-let* ((source (ghostline-ask--source workspace)))
    (with-current-buffer source
      (list :uri (ghostline-workspace-uri (ghostline-sync-file (buffer-base-buffer)))
            :range (if (use-region-p)
                       (ghostline-sync-range (region-beginning) (region-end))
                     (ghostline-sync-range (point) (point)))))))

(defun ghostline-ask--excerpt ()
  "Return the region as an :excerpt, in a buffer that the server does not see."
  (when (and (use-region-p) (not (buffer-file-name (buffer-base-buffer))))
    `(:excerpt ( :name ,(buffer-name)
                 :text ,(replace-regexp-in-string
                         ;; JSON cannot hold raw bytes, which a program's output may have.
                         "[\x3fff80-\x3fffff]" "\ufffd"
                         (buffer-substring-no-properties (region-beginning) (region-end)))))))

(defun ghostline-ask-send (workspace prompt &optional options on-failure from-input)
  "Send PROMPT to the current session of WORKSPACE.
OPTIONS are more arguments for the server.  Call ON-FAILURE if it fails.
FROM-INPUT says that it was typed in the chat, where it may be a shell line."
  (when (string-blank-p prompt)
    (user-error "Say what Ghostline should do"))
  (ghostline-connection-configure workspace)
  (ghostline-connection-execute
   workspace (if from-input "ghostline.send" "ghostline.ask")
   `( :prompt ,(substring-no-properties prompt) :sessionId ,(ghostline-workspace-session workspace)
      ,@(ghostline-ask-place workspace) ,@(unless from-input (ghostline-ask--excerpt)) ,@options)
   on-failure))

(defun ghostline-ask--completions (workspace text)
  "Return the completions in WORKSPACE after TEXT."
  (when (ghostline-workspace-ready workspace)
    (ignore-error jsonrpc-error
      (append (jsonrpc-request (ghostline-workspace-connection workspace) :workspace/executeCommand
                               `(:command "ghostline.complete" :arguments [(:text ,text)])
                               :cancel-on-input non-essential)
              nil))))

(defun ghostline-ask-complete ()
  "Complete the @mention or /command before point.
This is for `completion-at-point-functions'."
  (when-let* ((workspace ghostline-workspace)
              (input (field-beginning))
              (items (ghostline-ask--completions workspace (buffer-substring-no-properties input (point))))
              (start (+ input (plist-get (car items) :start)))
              (before (buffer-substring-no-properties input start))
              (typed (buffer-substring-no-properties start (point))))
    (cl-flet ((candidates (text)
                (unless (equal text typed)
                  (setq typed text
                        items (ghostline-ask--completions workspace (concat before text))))
                (mapcar (lambda (item) (plist-get item :insert)) items)))
      ;; The server has matched and ranked them, and not only by prefix.
      (list start (point)
            (lambda (text _predicate action)
              (pcase action
                ('metadata '(metadata (category . ghostline) (display-sort-function . identity)))
                ('t (candidates text))
                ('lambda (and (member text (candidates text)) t))
                ('nil (pcase (candidates text)
                        (`(,only) (or (equal only text) only))
                        (`(,_ . ,_) text)))))
            :annotation-function
            (lambda (candidate)
              (let ((item (cl-find candidate items :key (lambda (item) (plist-get item :insert)) :test #'equal)))
                (concat "  " (plist-get item :detail))))))))

(add-to-list 'completion-category-defaults '(ghostline (styles basic)))

(defvar-keymap ghostline-ask--map
  :parent minibuffer-local-map
  "TAB" #'completion-at-point
  "C-j" #'newline)

(defun ghostline-ask-read (label)
  "Start the server, and meanwhile read a prompt after LABEL."
  (let ((workspace (ghostline-workspace-here)))
    (ghostline-connection-start workspace)
    (minibuffer-with-setup-hook
        (lambda ()
          (setq ghostline-workspace workspace)
          (add-hook 'completion-at-point-functions #'ghostline-ask-complete nil t))
      (read-from-minibuffer (format "%s%s: " label (if (use-region-p) " (region)" ""))
                            nil ghostline-ask--map nil 'ghostline-history))))

(provide 'ghostline-ask)
;;; ghostline-ask.el ends here
