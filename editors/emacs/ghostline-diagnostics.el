;;; ghostline-diagnostics.el --- Relay Flymake's diagnostics  -*- lexical-binding: t; -*-

;;; Commentary:

;; The model hears what the user's own checkers say about its edits.
;; Flymake has no hook for new results, so they are polled for a while after
;; the server asks for a check, and sent along with each request.

;;; Code:

(require 'flymake)
(require 'ghostline-sync)

(defconst ghostline-diagnostics--patience 15
  "Seconds for which to watch a buffer after a check has started.")

(defun ghostline-diagnostics--to-lsp (diagnostic)
  "Return the Flymake DIAGNOSTIC as an LSP one."
  (let ((overlay (cl-find diagnostic (overlays-in (point-min) (point-max))
                          :key (lambda (overlay) (overlay-get overlay 'flymake-diagnostic)))))
    (list :range (ghostline-sync-range (overlay-start overlay) (overlay-end overlay))
          :message (substring-no-properties (flymake-diagnostic-text diagnostic))
          :severity (let ((type (flymake-diagnostic-type diagnostic)))
                      (pcase (or (get type 'flymake-category) type)
                        ('flymake-note 3)
                        ('flymake-warning 2)
                        (_ 1))))))

(defun ghostline-diagnostics-in (start end)
  "Return the current buffer's diagnostics from START to END, as LSP has them."
  (save-restriction
    (widen)
    (vconcat (mapcar #'ghostline-diagnostics--to-lsp (flymake-diagnostics start end)))))

(defun ghostline-diagnostics--push (workspace buffer)
  "Send the diagnostics of BUFFER to WORKSPACE if they are new."
  (when-let* (((buffer-live-p buffer))
              (document (ghostline-sync-document workspace buffer)))
    (with-current-buffer buffer
      (let ((found (save-restriction (widen) (flymake-diagnostics)))
            (sent (ghostline-document-diagnostics document)))
        ;; By identity: a fresh report is news even if it reads the same.
        (when (cl-set-exclusive-or found sent :test #'eq)
          (setf (ghostline-document-diagnostics document) found)
          (ghostline-workspace-notify
           workspace :ghostline/diagnostics
           (list :uri (ghostline-document-uri document)
                 :diagnostics (ghostline-diagnostics-in nil nil))))))))

(defun ghostline-diagnostics-flush (workspace)
  "Send the new diagnostics of every buffer of WORKSPACE."
  (dolist (buffer (hash-table-keys (ghostline-workspace-documents workspace)))
    (ghostline-diagnostics--push workspace buffer)))

(defun ghostline-diagnostics--watch (workspace buffer deadline)
  "Push the diagnostics of BUFFER to WORKSPACE as they come, until DEADLINE."
  (ghostline-diagnostics--push workspace buffer)
  (when (time-less-p nil deadline)
    (run-with-timer 0.1 nil #'ghostline-diagnostics--watch workspace buffer deadline)))

(defun ghostline-diagnostics--checkers (workspace)
  "Return the current buffer's Flymake backends, but for the server of WORKSPACE."
  (when flymake-mode
    (if (and (fboundp 'eglot-current-server)
             (eq (eglot-current-server) (ghostline-workspace-connection workspace)))
        (remq 'eglot-flymake-backend (flymake-running-backends))
      (flymake-running-backends))))

(cl-defmethod ghostline-handle (workspace (_method (eql 'ghostline/check)) params)
  "Start the checkers of the file of WORKSPACE that PARAMS name, if it has any."
  (with-current-buffer (ghostline-sync-visit workspace (plist-get params :uri))
    (when flymake-mode
      ;; Eglot would wait until the user stops typing.
      (when (and (fboundp 'eglot-managed-p) (eglot-managed-p)
                 (fboundp 'eglot--signal-textDocument/didChange))
        (eglot--signal-textDocument/didChange))
      (flymake-start)
      (ghostline-diagnostics--watch workspace (current-buffer)
                                    (time-add nil ghostline-diagnostics--patience)))
    (list :checked (ghostline-boolean (ghostline-diagnostics--checkers workspace)))))

(provide 'ghostline-diagnostics)
;;; ghostline-diagnostics.el ends here
