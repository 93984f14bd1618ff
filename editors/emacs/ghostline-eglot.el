;;; ghostline-eglot.el --- Run Ghostline as Eglot's server  -*- lexical-binding: t; -*-

;;; Commentary:

;; Eglot owns the process, and offers code actions and completion as it does
;; for any server.  Documents and edits still go through this package, so
;; both kinds of connection behave alike.

;;; Code:

(require 'eglot)
(require 'ghostline-connection)

(defclass ghostline-eglot-server (eglot-lsp-server)
  ((workspace :initarg :workspace :reader ghostline-eglot--workspace))
  "Ghostline, run by Eglot.")

;;;###autoload
(defun ghostline-eglot-contact (&rest _)
  "Return the server to run, for an entry of `eglot-server-programs'."
  (require 'ghostline)
  (cons 'ghostline-eglot-server (ghostline-connection-command)))

(cl-defmethod initialize-instance :around ((server ghostline-eglot-server) &optional slots)
  "Make SERVER, with SLOTS, the connection of the project that Eglot is in."
  (let* ((workspace (ghostline-workspace-at default-directory))
         (eglot-cleanup (plist-get slots :on-shutdown))
         (cleanup (lambda (server)
                    (ghostline-connection-lost workspace server)
                    (funcall eglot-cleanup server))))
    (ghostline-connection-stop workspace)
    (ghostline-connection-lost workspace (ghostline-workspace-connection workspace))
    (prog1 (cl-call-next-method
            server `(:workspace ,workspace ,@(plist-put (copy-sequence slots) :on-shutdown cleanup)))
      (setf (ghostline-workspace-connection workspace) server))))

(cl-defmethod eglot-initialization-options ((server ghostline-eglot-server))
  "Give SERVER the `ghostline-settings'."
  (ghostline-connection-settings (ghostline-eglot--workspace server)))

(cl-defmethod eglot-client-capabilities ((_server ghostline-eglot-server))
  "Announce what this package does, and Eglot's language features."
  (plist-put (copy-sequence ghostline-connection-capabilities)
             :textDocument (plist-get (cl-call-next-method) :textDocument)))

(cl-defmethod jsonrpc-connection-send :around ((server ghostline-eglot-server) &rest message)
  "Send MESSAGE to SERVER, with our account of the buffers in place of Eglot's."
  (let ((workspace (ghostline-eglot--workspace server)))
    (pcase (plist-get message :method)
      (:initialized
       (cl-call-next-method)
       (ghostline-connection-ready workspace))
      ((or :textDocument/didOpen :textDocument/didChange :textDocument/didSave :textDocument/didClose)
       (ghostline-sync-flush workspace))
      (:workspace/didChangeConfiguration (ghostline-connection-configure workspace))
      (_ (cl-call-next-method)))))

(cl-defmethod eglot-handle-request ((server ghostline-eglot-server) method &rest params)
  "Answer the request METHOD with PARAMS from SERVER."
  (ghostline-handle (ghostline-eglot--workspace server) method params))

(cl-defmethod eglot-handle-notification ((server ghostline-eglot-server) method &rest params)
  "Handle the notification METHOD with PARAMS from SERVER."
  (ghostline-handle (ghostline-eglot--workspace server) method params))

(cl-defmethod ghostline-connection-restart ((server ghostline-eglot-server) _workspace)
  "Have Eglot restart SERVER."
  (eglot-reconnect server))

(provide 'ghostline-eglot)
;;; ghostline-eglot.el ends here
