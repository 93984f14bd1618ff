;;; ghostline-connection.el --- Start the server and command it  -*- lexical-binding: t; -*-

;;; Commentary:

;; Eglot runs one server in a buffer, so to sit beside the user's own,
;; Ghostline opens a connection for itself, at its first use in a project.

;;; Code:

(require 'ghostline-diagnostics)
(require 'ghostline-edit)
(require 'ghostline-relay)
(require 'ghostline-sync)

(defcustom ghostline-command '("ghostline-lsp")
  "The program and arguments that start the server.
The program is looked for in the variable `exec-path', and then where
uv, pipx and Homebrew install programs."
  :type '(repeat string)
  :risky t
  :group 'ghostline)

(defcustom ghostline-settings nil
  "The server's settings, as a plist with the keys of config.toml.
For example (:model \"qwen3\" :rules (:allow [\"run_command(make*)\"])).
False is `:json-false'.  A change applies from the next request."
  :type '(plist :value-type sexp)
  :risky t
  :group 'ghostline)

(defconst ghostline-connection--install-folders
  '("~/.local/bin" "/opt/homebrew/bin" "/usr/local/bin" "/home/linuxbrew/.linuxbrew/bin")
  "Folders that a desktop session often leaves out of PATH.")

(defconst ghostline-connection-capabilities
  '( :general (:positionEncodings ["utf-32"])
     :workspace ( :applyEdit t
                  :workspaceEdit (:documentChanges t :resourceOperations ["rename" "delete"]))
     :window (:showDocument (:support t))
     :textDocument ( :synchronization (:didSave t)
                     :codeAction (:codeActionLiteralSupport (:codeActionKind (:valueSet []))))
     :experimental (:ghostline ( :items t :hunks t :events t :questions t :secrets t
                                 :sync t :save t :diagnostics t :relay t :suggestions t)))
  "What this package can do, in the words of LSP.")

(defvar ghostline-connection-lost-functions nil
  "Functions called when a server is gone.
Each gets the workspace, and what to tell the user if it was a crash.")

(defun ghostline-connection-command ()
  "Return `ghostline-command' with its program found, or signal an error."
  (let* ((exec-path (append exec-path (mapcar #'expand-file-name ghostline-connection--install-folders)))
         (program (executable-find (car ghostline-command) 'remote)))
    (unless program
      (user-error "Ghostline cannot find %s: run \"pipx install .\" in its checkout, or set ghostline-command"
                  (car ghostline-command)))
    (cons program (cdr ghostline-command))))

(defun ghostline-connection--json (value)
  "Return VALUE with its symbols as strings, and its plain lists as vectors."
  (cond ((memq value '(t nil :json-false)) value)
        ((symbolp value) (symbol-name value))
        ((keywordp (car-safe value))
         (cl-loop for (key item) on value by #'cddr
                  append (list key (ghostline-connection--json item))))
        ((or (consp value) (vectorp value)) (vconcat (mapcar #'ghostline-connection--json value)))
        (t value)))

(defun ghostline-connection-settings (workspace)
  "Return `ghostline-settings' as JSON, noting that WORKSPACE gets them."
  (setf (ghostline-workspace-settings workspace) (copy-tree ghostline-settings t))
  (or (ghostline-connection--json ghostline-settings) (make-hash-table)))

(defun ghostline-connection-configure (workspace)
  "Send `ghostline-settings' to the running server of WORKSPACE if they changed."
  (when (and (ghostline-workspace-ready workspace)
             (not (equal ghostline-settings (ghostline-workspace-settings workspace))))
    (ghostline-workspace-notify workspace 'workspace/didChangeConfiguration
                                `(:settings (:ghostline ,(ghostline-connection-settings workspace))))))

(defun ghostline-connection--report-autosave (workspace)
  "Tell the server of WORKSPACE if auto-saving has been turned on or off."
  (let ((enabled (ghostline-boolean (or auto-save-visited-mode (bound-and-true-p super-save-mode)
                                        (bound-and-true-p real-auto-save-mode)))))
    (unless (eq enabled (ghostline-workspace-autosave workspace))
      (setf (ghostline-workspace-autosave workspace) enabled)
      (ghostline-workspace-notify workspace 'ghostline/autosave (list :enabled enabled)))))

(defun ghostline-connection--release (workspace)
  "Call the functions that wait for the server of WORKSPACE."
  (ghostline-sync-watch)
  (force-mode-line-update t)
  (while-let ((waiting (pop (ghostline-workspace-waiting workspace))))
    (funcall waiting)))

(defun ghostline-connection-ready (workspace)
  "Start using the newly initialized server of WORKSPACE."
  (setf (ghostline-workspace-ready workspace) t)
  (ghostline-connection--report-autosave workspace)
  (ghostline-sync-refresh workspace)
  (let ((release (lambda (&rest _) (ghostline-connection--release workspace))))
    (if-let* ((session (ghostline-workspace-session workspace)))
        (ghostline-connection-execute workspace "ghostline.session.resume" (list :sessionId session) release release)
      (funcall release))))

(defun ghostline-connection-lost (workspace connection &optional complaint)
  "Forget CONNECTION if it is that of WORKSPACE.  COMPLAINT describes a crash."
  (when (eq connection (ghostline-workspace-connection workspace))
    (setf (ghostline-workspace-connection workspace) nil
          (ghostline-workspace-ready workspace) nil
          (ghostline-workspace-autosave workspace) nil
          (ghostline-workspace-status workspace) nil)
    (clrhash (ghostline-workspace-documents workspace))
    (run-hook-with-args 'ghostline-connection-lost-functions workspace complaint)
    (ghostline-connection--release workspace)))

(defclass ghostline-connection (jsonrpc-process-connection)
  ((process :initarg :server-process :reader ghostline-connection--process))
  "A connection that this package opened, and not Eglot.")

(defun ghostline-connection-log (workspace)
  "Return the buffer with what our own server for WORKSPACE wrote to stderr."
  (get-buffer-create (format " *ghostline log: %s*" (ghostline-workspace-root workspace))))

(defun ghostline-connection--complaint (workspace process)
  "Return what to say when PROCESS, the server of WORKSPACE, has died."
  (with-current-buffer (ghostline-connection-log workspace)
    (when-let* ((stderr (get-buffer-process (current-buffer))))
      (accept-process-output stderr 0.1 nil 0))
    (format "The server stopped (status %d).  %s"
            (process-exit-status process)
            (concat (substitute-command-keys
                     "\\[ghostline-restart] starts it again, and \\[ghostline-show-log] shows its log.")
                    (when-let* ((last (car (last (split-string (buffer-string) "\n" t)))))
                      (concat "\n" last))))))

(defun ghostline-connection--open (workspace)
  "Start a server for WORKSPACE, and return the connection to it."
  (let* ((default-directory (ghostline-workspace-root workspace))
         (name (format "ghostline %s" default-directory))
         (log (ghostline-connection-log workspace))
         (process (make-process :name name :command (ghostline-connection-command)
                                :connection-type 'pipe :coding 'utf-8-emacs-unix
                                :stderr log :noquery t :file-handler t))
         (dispatch (lambda (connection method params)
                     (when (eq connection (ghostline-workspace-connection workspace))
                       (ghostline-handle workspace method params)))))
    (when-let* ((stderr (get-buffer-process log)))
      (set-process-sentinel stderr #'ignore))
    (apply #'make-instance 'ghostline-connection
           :name name :process process :server-process process
           :request-dispatcher dispatch :notification-dispatcher dispatch
           :on-shutdown (lambda (connection)
                          (ghostline-connection-lost
                           workspace connection (ghostline-connection--complaint workspace process)))
           ;; Messages carry whole files, so keep no record of them.
           (if (boundp 'jsonrpc-event-hook)
               '(:events-buffer-config (:size 0))
             '(:events-buffer-scrollback-size 0)))))

(defun ghostline-connection-start (workspace)
  "Start a server for WORKSPACE unless it has one.  Do not wait for it."
  (unless (ghostline-workspace-connection workspace)
    (let ((settings (ghostline-connection-settings workspace))
          (uri (ghostline-workspace-uri (ghostline-workspace-root workspace)))
          (connection (ghostline-connection--open workspace)))
      (setf (ghostline-workspace-connection workspace) connection)
      (force-mode-line-update t)
      (jsonrpc-async-request
       connection :initialize
       (list :processId nil :clientInfo (list :name "Emacs" :version emacs-version)
             :rootUri uri
             :workspaceFolders (vector (list :uri uri :name (ghostline-workspace-name workspace)))
             :initializationOptions settings :capabilities ghostline-connection-capabilities)
       :timeout nil
       :success-fn (lambda (_result)
                     (when (eq connection (ghostline-workspace-connection workspace))
                       (jsonrpc-notify connection :initialized (make-hash-table))
                       (ghostline-connection-ready workspace)))
       :error-fn (lambda (failure)
                   (when (jsonrpc-running-p connection)
                     (ghostline-connection-lost workspace connection (plist-get failure :message))
                     (delete-process (ghostline-connection--process connection))))))))

(defun ghostline-connection-stop (workspace)
  "Stop the server of WORKSPACE, if this package started it."
  (let ((connection (ghostline-workspace-connection workspace)))
    (when (cl-typep connection 'ghostline-connection)
      (let ((process (ghostline-connection--process connection))
            (deadline (time-add nil 2))
            (inhibit-message t))
        (ghostline-connection-lost workspace connection)
        (unwind-protect
            (ignore-errors
              (jsonrpc-request connection :shutdown nil :timeout 2)
              (jsonrpc-notify connection :exit nil)
              (while (and (process-live-p process) (time-less-p nil deadline))
                (accept-process-output process 0.05)))
          (delete-process process))))))

(defun ghostline-connection-stop-all ()
  "Stop every server that this package started.
This is not for `kill-emacs-hook': once the terminal has hung up, a wait
for a process never ends.  A server ends by itself when its input closes."
  (mapc #'ghostline-connection-stop ghostline-workspaces))

(cl-defgeneric ghostline-connection-restart (_connection workspace)
  "Replace CONNECTION, which may be nil, with a new one for WORKSPACE."
  (ghostline-connection-stop workspace)
  (ghostline-connection-start workspace))

(defun ghostline-connection-request (workspace method params &optional on-result on-failure)
  "Send the request METHOD with PARAMS once the server of WORKSPACE is up to date.
Call ON-RESULT with the result, or ON-FAILURE with nothing: by then the
user has been told why."
  (ghostline-connection-start workspace)
  (let ((send (lambda ()
                (if (not (ghostline-workspace-ready workspace))
                    (funcall (or on-failure #'ignore))
                  (ghostline-sync-flush workspace)
                  (ghostline-diagnostics-flush workspace)
                  (ghostline-connection--report-autosave workspace)
                  (jsonrpc-async-request
                   (ghostline-workspace-connection workspace) method params
                   :timeout nil :success-fn (or on-result #'ignore)
                   :error-fn (lambda (_failure) (funcall (or on-failure #'ignore))))))))
    (if (ghostline-workspace-ready workspace)
        (funcall send)
      (cl-callf append (ghostline-workspace-waiting workspace) (list send)))
    nil))

(defun ghostline-connection-execute (workspace command argument &optional on-failure on-result)
  "Have the server of WORKSPACE run COMMAND on the plist ARGUMENT.
Keys whose value is nil are left out.  Call ON-FAILURE if it fails, and
otherwise ON-RESULT with the result."
  (let ((given (cl-loop for (key value) on argument by #'cddr when value append (list key value))))
    (ghostline-connection-request
     workspace :workspace/executeCommand
     (list :command command :arguments (vector (or given (make-hash-table))))
     on-result on-failure)))

(defun ghostline-connection-execute-now (workspace command argument &optional on-result)
  "Have WORKSPACE run COMMAND on ARGUMENT, and call ON-RESULT with the result.
Keys wait meanwhile, so that each acts on what the last one left."
  (let ((deadline (time-add nil 2))
        (ended nil))
    (ghostline-connection-execute workspace command argument
                                  (lambda () (setq ended t))
                                  (lambda (result) (setq ended t) (funcall (or on-result #'ignore) result)))
    (while (and (not ended) (time-less-p nil deadline))
      (accept-process-output nil 0.005))))

(defun ghostline-connection-button (action)
  "Return a button for the server's ACTION, for a text or a header line."
  (let ((workspace ghostline-workspace))
    (buttonize (format "[%s]" (plist-get action :label))
               (lambda (_)
                 (ghostline-connection-execute workspace (plist-get action :command) (plist-get action :argument))))))

(provide 'ghostline-connection)
;;; ghostline-connection.el ends here
