;;; ghostline-diagnostics.el --- Relay Flymake's diagnostics  -*- lexical-binding: t; -*-

;;; Commentary:

;; The model hears what the user's own checkers say about its edits.
;; Flymake has no hook for new results, so they are polled for a while after
;; the server asks for a check, and sent along with each request.

;;; Code:

(require 'flymake)
(require 'ghostline-sync)

(declare-function eglot--VersionedTextDocumentIdentifier "eglot")
(declare-function eglot--signal-textDocument/didChange "eglot")
(declare-function eglot-current-server "eglot")

(defconst ghostline-diagnostics--patience 60
  "Seconds for which to watch a buffer after a check has started.")

(defvar ghostline-diagnostics--busy (make-hash-table :test #'eq :weakness 'key)
  "For each Eglot server, the time until which it may have more to report.")

(defvar-local ghostline-diagnostics--timer nil
  "The timer that watches this buffer.")

(defvar-local ghostline-diagnostics--published nil
  "The version of this buffer on which its Eglot server last reported.")

(defvar-local ghostline-diagnostics--sent nil
  "The value of `ghostline-diagnostics--published' when they were last sent.")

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

(defun ghostline-diagnostics--push (workspace &optional check)
  "Send the current buffer's diagnostics to WORKSPACE if they have changed.
With CHECK, the id of a check that they complete, send them in any case."
  (when-let* ((document (ghostline-sync-document workspace))
              ((or check (ghostline-diagnostics--differ-p (ghostline-document-diagnostics document))
                   ;; That a buffer has been found clean is news too.  One
                   ;; that Flymake has yet to start in only looks clean.
                   (and (not (eql ghostline-diagnostics--sent ghostline-diagnostics--published))
                        flymake-mode (flymake-reporting-backends)))))
    (setf (ghostline-document-diagnostics document) (ghostline-diagnostics--all)
          ghostline-diagnostics--sent ghostline-diagnostics--published)
    (ghostline-workspace-notify workspace 'ghostline/diagnostics
                                (list :uri (ghostline-document-uri document)
                                      :diagnostics (ghostline-diagnostics-in) :check check))))

(defun ghostline-diagnostics-flush (workspace)
  "Send the changed diagnostics of every buffer of WORKSPACE."
  (dolist (buffer (seq-filter #'buffer-live-p (hash-table-keys (ghostline-workspace-documents workspace))))
    (with-current-buffer buffer
      (ghostline-diagnostics--push workspace))))

(defun ghostline-diagnostics-server (workspace)
  "Return the current buffer's Eglot server, unless it is that of WORKSPACE."
  (when-let* (((bound-and-true-p eglot--managed-mode))
              (server (eglot-current-server)))
    (unless (eq server (ghostline-workspace-connection workspace))
      server)))

(defun ghostline-diagnostics--version ()
  "Return the version that Eglot has given the current buffer's text."
  (plist-get (eglot--VersionedTextDocumentIdentifier) :version))

(defun ghostline-diagnostics--note (uri version)
  "Note that a server has reported on VERSION of URI, since Eglot drops that."
  (when-let* ((to-path (if (fboundp 'eglot-uri-to-path) 'eglot-uri-to-path 'eglot--uri-to-path))
              (buffer (find-buffer-visiting (funcall to-path uri))))
    (with-current-buffer buffer
      (when (bound-and-true-p eglot--managed-mode)
        (setq ghostline-diagnostics--published (or version (ghostline-diagnostics--version)))))))

(defun ghostline-diagnostics--overhear (server method &rest params)
  "Learn from METHOD with PARAMS how far Eglot's SERVER has got."
  (let ((soon (+ (float-time) 0.03)))
    (pcase method
      ('textDocument/publishDiagnostics
       (ghostline-diagnostics--note (plist-get params :uri) (plist-get params :version))
       (cl-callf max (gethash server ghostline-diagnostics--busy 0) soon))
      ;; Pyright repeats its old findings for the files that it has yet to
      ;; get to, and then announces that work.
      ('window/workDoneProgress/create (puthash server (+ soon 5) ghostline-diagnostics--busy))
      ('$/progress (when (equal (plist-get (plist-get params :value) :kind) "end")
                     (puthash server soon ghostline-diagnostics--busy))))))

(advice-add 'eglot-handle-notification :after #'ghostline-diagnostics--overhear)
(advice-add 'eglot-handle-request :after #'ghostline-diagnostics--overhear)

(defun ghostline-diagnostics--reported-p (version)
  "Return non-nil if all backends have reported, and Eglot's server on VERSION."
  (and (not (cl-set-difference (flymake-running-backends)
                               (append (flymake-reporting-backends) (flymake-disabled-backends))))
       (or (not version)
           (and (>= (or ghostline-diagnostics--published -1) version)
                (> (float-time) (gethash (eglot-current-server) ghostline-diagnostics--busy 0))))))

(defun ghostline-diagnostics--watch (workspace buffer check version deadline)
  "Until DEADLINE, send WORKSPACE the diagnostics of BUFFER as they change.
Confirm CHECK once the checkers have reported on Eglot's VERSION."
  (when (and (buffer-live-p buffer) (time-less-p nil deadline))
    (with-current-buffer buffer
      (when flymake-mode
        (let ((done (and check (ghostline-diagnostics--reported-p version))))
          (ghostline-diagnostics--push workspace (and done check))
          (when done
            (setq check nil)))
        (setq ghostline-diagnostics--timer
              (run-with-timer (if check 0.02 0.25) nil #'ghostline-diagnostics--watch
                              workspace buffer check version deadline))))))

(defun ghostline-diagnostics--check (workspace id)
  "Start this buffer's checkers for the check ID of WORKSPACE, and return them."
  (when flymake-mode
    (let ((server (ghostline-diagnostics-server workspace)))
      ;; Eglot would wait until the user stops typing.
      (when server
        (eglot--signal-textDocument/didChange))
      ;; Flymake would wait until the buffer is displayed.
      (flymake-start)
      (when ghostline-diagnostics--timer
        (cancel-timer ghostline-diagnostics--timer))
      (ghostline-diagnostics--watch workspace (current-buffer) id
                                    (and server (ghostline-diagnostics--version))
                                    (time-add nil ghostline-diagnostics--patience))
      (cl-set-difference (flymake-running-backends)
                         (append (flymake-disabled-backends) (unless server '(eglot-flymake-backend)))))))

(cl-defmethod ghostline-handle (workspace (_method (eql 'ghostline/check)) params)
  "Start the checkers of the file of WORKSPACE that PARAMS name, if it has any."
  (with-current-buffer (ghostline-sync-visit workspace (plist-get params :uri))
    (list :checked (ghostline-boolean (and (ghostline-sync-document workspace)
                                           (ghostline-diagnostics--check workspace (plist-get params :id))))
          :confirms t)))

(cl-defmethod ghostline-handle :after (workspace (_method (eql 'ghostline/sync)) _params)
  "Tell WORKSPACE what is wrong before an edit."
  (ghostline-diagnostics-flush workspace))

(provide 'ghostline-diagnostics)
;;; ghostline-diagnostics.el ends here
