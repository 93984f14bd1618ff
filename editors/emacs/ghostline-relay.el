;;; ghostline-relay.el --- Ask Eglot's server about a symbol  -*- lexical-binding: t; -*-

;;; Commentary:

;; The model finds references and renames symbols through the language
;; server that Eglot already runs.  The result follows as a notification,
;; so Emacs never waits for it.

;;; Code:

(require 'ghostline-diagnostics)

(declare-function eglot--capabilities "eglot")
(declare-function eglot--signal-textDocument/didChange "eglot")
(declare-function eglot--TextDocumentIdentifier "eglot")

(defconst ghostline-relay--patience 300
  "Seconds after which a request is forgotten.  Ghostline gives up sooner.")

(defun ghostline-relay--takes-p (server request)
  "Return non-nil if Eglot's SERVER answers REQUEST, an LSP method's name."
  (let ((key (intern (format ":%sProvider" (file-name-nondirectory request)))))
    (when-let* ((entry (plist-member (eglot--capabilities server) key)))
      (not (eq (cadr entry) :json-false)))))

(defun ghostline-relay--encoding (server)
  "Return the name of the units in which Eglot's SERVER counts columns."
  (or (plist-get (eglot--capabilities server) :positionEncoding) "utf-16"))

(defun ghostline-relay--json (value)
  "Return VALUE, as jsonrpc.el has parsed it, as JSON text."
  (let ((text (json-serialize value :null-object nil :false-object :json-false)))
    (if (multibyte-string-p text) text (decode-coding-string text 'utf-8))))

(defun ghostline-relay--flush (workspace server)
  "Send unsent typing to Eglot's SERVER and to that of WORKSPACE."
  (dolist (buffer (buffer-list))
    (with-current-buffer buffer
      (when (eq (ghostline-diagnostics-server workspace) server)
        (eglot--signal-textDocument/didChange))))
  (ghostline-sync-flush workspace))

(defun ghostline-relay--ask (workspace server params)
  "Put the request in PARAMS to SERVER, and send its result to WORKSPACE."
  (let* ((encoding (ghostline-relay--encoding server))
         (column (plist-get (plist-get params :columns) (intern (concat ":" encoding))))
         (answer (lambda (&rest fields)
                   (ghostline-workspace-notify workspace 'ghostline/relayed
                                               `(:id ,(plist-get params :id) ,@fields)))))
    (jsonrpc-async-request
     server (intern (concat ":" (plist-get params :request)))
     `( :textDocument ,(eglot--TextDocumentIdentifier)
        :position (:line ,(plist-get params :line) :character ,column)
        ,@(plist-get params :params))
     :success-fn (lambda (result) (funcall answer :encoding encoding :result (ghostline-relay--json result)))
     :error-fn (lambda (failure)
                 (funcall answer :error (plist-get failure :message) :code (plist-get failure :code)))
     :timeout ghostline-relay--patience
     :timeout-fn #'ignore)))

(cl-defmethod ghostline-handle (workspace (_method (eql 'ghostline/relay)) params)
  "Ask the language server of the file of WORKSPACE that PARAMS name."
  (with-current-buffer (ghostline-sync-visit workspace (plist-get params :uri))
    (let ((server (ghostline-diagnostics-server workspace)))
      (if (not (and server (ghostline-relay--takes-p server (plist-get params :request))))
          '(:status "none")
        (ghostline-relay--flush workspace server)
        (ghostline-relay--ask workspace server params)
        '(:status "asked")))))

(provide 'ghostline-relay)
;;; ghostline-relay.el ends here
