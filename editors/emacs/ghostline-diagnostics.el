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

(defvar-local ghostline-diagnostics--timer nil
  "The timer that watches this buffer.")

(defun ghostline-diagnostics--to-lsp (overlay)
  "Return the Flymake diagnostic under OVERLAY as an LSP one, or nil."
  (when-let* ((diagnostic (overlay-get overlay 'flymake-diagnostic))
              (type (flymake-diagnostic-type diagnostic)))
    (list :range (ghostline-sync-range (overlay-start overlay) (overlay-end overlay))
          :message (substring-no-properties (flymake-diagnostic-text diagnostic))
          :severity (pcase (or (get type 'flymake-category) type)
                      ('flymake-note 3)
                      ('flymake-warning 2)
                      (_ 1)))))

(defun ghostline-diagnostics-in (&optional start end)
  "Return the current buffer's diagnostics from START to END, as LSP has them."
  (save-restriction
    (widen)
    (vconcat (seq-keep #'ghostline-diagnostics--to-lsp
                       (overlays-in (or start (point-min)) (or end (point-max)))))))

(defun ghostline-diagnostics--all ()
  "Return the Flymake diagnostics of the whole current buffer."
  (save-restriction
    (widen)
    (flymake-diagnostics)))

(defun ghostline-diagnostics--differ-p (known)
  "Return non-nil if the current buffer's diagnostics are not the KNOWN objects."
  (cl-set-exclusive-or (ghostline-diagnostics--all) known :test #'eq))

(defun ghostline-diagnostics--push (workspace)
  "Send the current buffer's diagnostics to WORKSPACE if they have changed."
  (when-let* ((document (ghostline-sync-document workspace))
              ((ghostline-diagnostics--differ-p (ghostline-document-diagnostics document))))
    (setf (ghostline-document-diagnostics document) (ghostline-diagnostics--all))
    (ghostline-workspace-notify workspace 'ghostline/diagnostics
                                (list :uri (ghostline-document-uri document)
                                      :diagnostics (ghostline-diagnostics-in)))))

(defun ghostline-diagnostics-flush (workspace)
  "Send the changed diagnostics of every buffer of WORKSPACE."
  (dolist (buffer (seq-filter #'buffer-live-p (hash-table-keys (ghostline-workspace-documents workspace))))
    (with-current-buffer buffer
      (ghostline-diagnostics--push workspace))))

(defun ghostline-diagnostics--watch (workspace buffer stale deadline)
  "Until DEADLINE, send WORKSPACE the diagnostics of BUFFER that follow STALE."
  (when (and (buffer-live-p buffer) (time-less-p nil deadline))
    (with-current-buffer buffer
      (when (ghostline-diagnostics--differ-p stale)
        (ghostline-diagnostics--push workspace))
      (setq ghostline-diagnostics--timer
            (run-with-timer 0.05 nil #'ghostline-diagnostics--watch workspace buffer stale deadline)))))

(defun ghostline-diagnostics--check (workspace)
  "Start this buffer's checkers for WORKSPACE, and return them."
  (when flymake-mode
    (let ((sent (ghostline-document-diagnostics (ghostline-sync-document workspace)))
          (server (and (fboundp 'eglot-managed-p) (fboundp 'eglot-current-server)
                       (eglot-managed-p) (eglot-current-server))))
      ;; Eglot would wait until the user stops typing.
      (when (and server (fboundp 'eglot--signal-textDocument/didChange))
        (eglot--signal-textDocument/didChange))
      ;; Flymake would wait until the buffer is displayed.
      (flymake-start)
      (when ghostline-diagnostics--timer
        (cancel-timer ghostline-diagnostics--timer))
      ;; The server takes the first news for the verdict on its edit, so what
      ;; the edit erased and what Eglot merely repeats must not be news.
      (ghostline-diagnostics--watch workspace (current-buffer)
                                    (cl-intersection sent (ghostline-diagnostics--all))
                                    (time-add nil ghostline-diagnostics--patience))
      (if (eq server (ghostline-workspace-connection workspace))
          (remq 'eglot-flymake-backend (flymake-running-backends))
        (flymake-running-backends)))))

(cl-defmethod ghostline-handle (workspace (_method (eql 'ghostline/check)) params)
  "Start the checkers of the file of WORKSPACE that PARAMS name, if it has any."
  (with-current-buffer (ghostline-sync-visit workspace (plist-get params :uri))
    (list :checked (ghostline-boolean (and (ghostline-sync-document workspace)
                                           (ghostline-diagnostics--check workspace))))))

(cl-defmethod ghostline-handle :after (workspace (_method (eql 'ghostline/sync)) params)
  "Tell WORKSPACE what is wrong before an edit to the files that PARAMS name."
  (seq-doseq (uri (plist-get params :uris))
    (when-let* ((buffer (find-buffer-visiting (ghostline-workspace-file workspace uri)))
                ((ghostline-sync-document workspace buffer)))
      (with-current-buffer buffer
        (ghostline-diagnostics--check workspace))))
  (ghostline-diagnostics-flush workspace))

(provide 'ghostline-diagnostics)
;;; ghostline-diagnostics.el ends here
